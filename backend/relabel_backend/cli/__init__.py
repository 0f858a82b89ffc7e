"""The `relabel` command. Its modules import anything heavy inside the command that needs it, so that it starts fast."""

from typing import Any

import click

from relabel.errors import RelabelError
from relabel_backend.cli import experiments, files, projects, proof, service


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except RelabelError as error:
            raise click.ClickException(str(error)) from None


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    commands=[
        service.serve,
        service.worker,
        service.doctor,
        service.ready,
        service.backup,
        service.restore,
        service.password,
        service.demo,
        projects.connect,
        projects.disconnect,
        projects.policy,
        projects.status,
        projects.export,
        proof.audit,
        proof.report,
        files.aggregate,
        files.next_tasks,
        files.replay,
        experiments.simulate,
        experiments.reproduce,
    ],
)
@click.version_option(package_name="label-studio-relabel")
def main() -> None:
    """Ask for another annotation only where it may change the answer.

    Commands that reach Label Studio read LABEL_STUDIO_URL and LABEL_STUDIO_API_KEY.
    """
