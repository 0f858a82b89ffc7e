import sqlite3
from contextlib import closing

import pytest

from relabel.errors import RelabelError
from relabel_backend.demo import processes
from relabel_backend.studio import registration
from tests.harness import Lab, cli


def test_a_healthy_set_up_has_no_problem(lab):
    lab.project(1).connect()
    result = lab.cli("doctor")

    assert (result.exit_code, "PROBLEM" in result.stdout) == (0, False)
    assert "webhook: in place" in result.stdout


def test_a_missing_webhook_is_named_and_connect_mends_it(lab):
    project = lab.project(1).connect()
    lab.studio.delete(registration.find_webhook(lab.studio, project.id, lab.url))
    result = lab.cli("doctor")

    assert result.exit_code == 1
    assert f"webhook is missing, so Relabel reacts seconds late. Run `relabel connect {project.id}`" in result.stdout
    lab.cli("connect", project.id)
    assert lab.cli("doctor").exit_code == 0


def test_a_service_that_label_studio_cannot_reach_gets_the_container_hint(lab):
    project = lab.project(1).connect()
    lab.close()
    said = lab.cli("doctor", project.id).stdout

    assert f"can't reach Relabel at {lab.url}" in said
    assert "localhost is that container" in said


def test_a_host_without_a_dot_is_refused(lab):
    with pytest.raises(RelabelError, match="needs a dot"):
        registration.check_address(lab.studio, "http://2130706433:9090")  # 127.0.0.1 as one number; nothing calls it.


@pytest.mark.parametrize("env", [{}, {"ML_BLOCK_LOCAL_IP": "false"}], ids=["defaults", "one of two settings"])
def test_label_studio_refusing_a_private_address_is_named(
    studio_program, studio_url, studio_folder, account, tmp_path, env
):
    (tmp_path / "studio").mkdir()
    database = "label_studio.sqlite3"  # A copy saves a minute of migrations.
    with (
        closing(sqlite3.connect(studio_folder / database)) as a,
        closing(sqlite3.connect(tmp_path / "studio" / database)) as b,
    ):
        a.backup(b)
    with (
        processes.label_studio(studio_program, tmp_path / "studio", account, env) as url,
        Lab(url, account.token, tmp_path) as lab,
    ):
        lab.listen()
        project = lab.project(1)
        for command in (["doctor"], ["connect", project.id]):
            result = lab.cli(*command)
            assert result.exit_code == 1
            assert "ML_BLOCK_LOCAL_IP=false and SSRF_PROTECTION_ENABLED=false" in result.output
        assert lab.studio.backends(project.id) == []


@pytest.mark.parametrize(
    ("env", "named"),
    [
        ({}, "Set LABEL_STUDIO_URL"),
        ({"LABEL_STUDIO_URL": "http://localhost:1"}, "Set LABEL_STUDIO_API_KEY"),
        ({"LABEL_STUDIO_URL": "localhost:8080"}, "LABEL_STUDIO_URL is not usable"),
        ({"LABEL_STUDIO_URL": "http://me:hunter2@localhost"}, "no user name"),
        ({"LABEL_STUDIO_API_KEY": "Token hunter2"}, "LABEL_STUDIO_API_KEY is not usable"),
        ({"RELABEL_DATABASE_URL": "hunter2"}, "postgresql://user:password@host"),
        ({"RELABEL_REDIS_URL": "hunter2"}, "RELABEL_REDIS_URL is not usable"),
    ],
)
def test_a_bad_setting_is_named_and_its_value_is_not(tmp_path, env, named):
    result = cli("doctor", env=env | {"RELABEL_DATA_DIR": str(tmp_path)})

    assert result.exit_code == 1
    assert named in result.output
    assert "hunter2" not in result.output
