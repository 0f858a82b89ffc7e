"""What Label Studio's queue does after a reconcile."""

import pytest
from sqlalchemy import update

from relabel.policy import Reason
from relabel.window import MIN_PATIENCE_SECONDS
from relabel_backend.demo.people import answer
from relabel_backend.jobs.reconcile import reconcile
from relabel_backend.jobs.write import WRITES_PER_RUN
from relabel_backend.manager.connection import change_policy
from relabel_backend.store.models import Action, Task


def test_a_reopened_task_goes_to_someone_else_and_shows_no_answer(lab, crew):
    a, b = crew[:2]
    project = lab.project(1)
    a.submit(project.tasks[0], "cat")
    project.connect()

    assert a.next_task(project.id) is None
    served = b.next_task(project.id)
    assert served["id"] == project.tasks[0]
    assert served["annotations"] == served["predictions"] == served["drafts"] == []
    assert [p["result"] for p in lab.client.read("/api/predictions/", project=project.id)] == [[]]


def test_the_last_label_goes_to_the_disagreement(lab, crew):
    a, b, c, _ = crew
    project = lab.project(2)
    agreed, disputed = project.tasks
    for annotator in (a, b, c):
        annotator.submit(agreed, "cat")
    a.submit(disputed, "cat")
    b.submit(disputed, "dog")
    project.connect(budget=6)

    assert project.queue() == [disputed]
    assert project.decisions(disputed) == [(Action.ASK, Reason.DOUBTFUL)]
    assert project.status.agreement["label"]["raw"] == 3 / 5
    assert project.work_off(crew) == [disputed]
    assert (project.status.spent, project.status.stop) == (6, Reason.OUT_OF_BUDGET)


def test_every_task_is_served_also_one_imported_later(lab, crew):
    project = lab.project(5).connect(budget=6)
    project.add_tasks(1)
    project.reconcile()

    assert all(len(task.predictions) == 1 for task in project.remote().values())
    assert sorted(project.work_off(crew[:1])) == project.tasks
    assert project.status.labeled == 6


def test_the_server_follows_a_new_order_with_one_score_per_task(lab, crew):
    a, b, c, d = crew
    project = lab.project(3)
    first, second, third = project.tasks
    votes = {first: [a], second: [a, b], third: [a, b, c]}
    annotations = {(task, who): who.submit(task, "cat") for task, voters in votes.items() for who in voters}
    d.skip(project.add_tasks(1)[0])
    project.connect(budget=30, strategy="grr", min_labels=5)
    assert [task for task in project.queue() if task in votes] == [first, second, third]

    for who in (b, c):
        who.submit(first, "cat")
        who.call("DELETE", f"/api/annotations/{annotations[third, who]}/")
    project.reconcile()

    assert [task for task in project.queue() if task in votes] == [third, second, first]
    assert all(len(task.predictions) == 1 for task in project.remote().values())
    assert project.served_to(d) == third


def test_settled_tasks_stay_closed_and_disputed_ones_come_back(lab, crew):
    project = lab.project(13)
    *agreed, disputed = project.tasks
    for n, task in enumerate(agreed):
        for annotator in crew:
            annotator.submit(task, ("cat", "dog")[n % 2])
    crew[0].submit(disputed, "cat")
    crew[1].submit(disputed, "dog")
    project.connect()

    assert project.queue() == [disputed]
    assert project.status.reasons == {Reason.SETTLED: 12, Reason.DOUBTFUL: 1}


def test_repeats_never_spend_what_first_labels_need(lab, crew):
    project = lab.project(10).connect(budget=12)
    served = project.work_off(crew[:3], lambda annotator, task: ("cat", "dog")[annotator.id % 2])

    assert len(served) == 12
    assert set(served) == set(project.tasks)
    assert len(set(served[:5])) < 5, "a repeat comes early"
    assert project.queue() == []


def test_a_dead_backend_cannot_overspend(lab, crew):
    project = lab.project(12)
    for n, task in enumerate(project.tasks):
        crew[n % 4].submit(task, "cat")
    project.connect(budget=17)

    for annotator in crew:
        while task := project.served_to(annotator):
            annotator.submit(task, "dog")

    assert sum(len(task.annotations) for task in project.remote().values()) == 17


def test_only_a_window_is_open_and_everyone_has_work_in_it(lab, crew):
    a, b = crew[:2]
    project = lab.project(0)
    by_a, by_b = (
        project.add_tasks(count, annotations=[{"result": answer("cat"), "completed_by": who.id}])
        for count, who in ((80, a), (6, b))
    )
    project.connect(strategy="grr")  # All tie, so the lowest ids come first, and a has seen all of those.

    queue = set(project.queue())
    assert len(queue) < 60
    assert len(queue & set(by_b)) >= 4
    assert project.served_to(a) in by_b
    assert project.served_to(b) in by_a


def test_a_team_of_two_ends_with_a_reason_and_a_third_person_can_still_join(lab, crew):
    a, b, c, _ = crew
    project = lab.project(3).connect(budget=20)
    assert len(project.work_off([a, b], lambda annotator, task: "cat" if annotator is a else "dog")) == 6
    assert project.status.reasons == {Reason.SEEN_BY_ALL: 3}
    assert any("another annotator" in notice for notice in project.status.notices)

    assert sorted(project.work_off([c])) == project.tasks


def test_the_limit_per_task_holds(lab, crew):
    project = lab.project(2).connect(budget=50, max_labels=2)
    project.work_off(crew, lambda annotator, task: ("cat", "dog")[annotator.id % 2])

    assert [len(task.annotations) for task in project.remote().values()] == [2, 2]
    assert (Action.END, Reason.AT_LIMIT) in project.decisions(project.tasks[0])


def test_pause_closes_repeats_and_leaves_first_labels(lab, crew):
    project = lab.project(3)
    labeled, *unlabeled = project.tasks
    crew[0].submit(labeled, "cat")
    crew[1].submit(labeled, "dog")
    project.connect(budget=10)
    assert labeled in project.queue()

    project.set_policy(paused=True)
    assert sorted(project.queue()) == unlabeled
    assert project.decisions(labeled)[-1] == (Action.WITHDRAW, Reason.PAUSED)
    project.set_policy(paused=False)
    assert labeled in project.queue()


def test_a_reached_target_stops_repeats(lab, crew):
    project = lab.project(12)
    for n, task in enumerate(project.tasks):
        for annotator in crew[: 1 if n < 2 else 3]:
            annotator.submit(task, ("cat", "dog")[n % 2])
    project.connect()
    assert project.queue()

    project.set_policy(target=0.6)
    assert project.queue() == []
    assert project.status.stop == Reason.TARGET_REACHED


def test_tasks_that_people_walked_away_from_go_to_another(lab, crew):
    project = lab.project(4).connect(budget=5, max_labels=1, paused=True)
    abandoned = {project.served_to(annotator) for annotator in crew[:2]}
    assert not abandoned & set(project.work_off(crew[2:3]))

    for _ in range(2):
        lab.ahead += MIN_PATIENCE_SECONDS + 1
        project.reconcile()
        abandoned -= set(project.work_off(crew[2:3]))
    assert (abandoned, project.queue()) == (set(), [])


@pytest.mark.parametrize(("lead_time", "budget"), [(240, 100), (1, 41)], ids=["slow labels", "no budget to spare"])
def test_a_task_that_is_only_held_long_is_not_given_to_another(lab, crew, lead_time, budget):
    project = lab.project(40).connect(budget=budget, max_labels=1)
    project.set_policy(budget=budget - 1)
    for step in range(3):
        for annotator in crew[:1] if step else crew:
            annotator.annotate(project.served_to(annotator), result=answer("cat"), lead_time=lead_time)
            project.served_to(annotator)
        project.reconcile()
        with lab.services.store.session() as session:  # As if the front had waited this long while people worked.
            session.execute(update(Task).values(front_since=Task.front_since - 300))
        project.reconcile()

    assert all(task.overlap == 1 for task in project.remote().values())


def test_a_long_queue_is_not_widened_while_the_team_is_away(lab, crew):
    project = lab.project(40).connect()
    crew[0].submit(project.served_to(crew[0]), "cat")
    for lab.ahead in (0, 3600, 7200):
        project.reconcile()

    assert all(task.overlap <= len(task.annotations) + 1 for task in project.remote().values())


def test_the_goal_model_withholds_tasks_and_disconnect_releases_them(lab, crew):
    project = lab.project(8).connect(goal="model", budget=3)

    assert len(project.work_off(crew[:2])) == 3
    assert project.status.reasons[Reason.OUT_OF_BUDGET] >= 5

    assert lab.cli("disconnect", project.id).exit_code == 0
    assert sorted(project.queue()) == sorted(t.id for t in project.remote().values() if not t.annotations)


def test_when_writes_fall_behind_tasks_open_before_their_scores_are_written(lab, crew):
    project = lab.project(0)
    project.import_votes([{crew[n % 4]: "cat"} for n in range(12)])
    project.connect(paused=True)
    scores = {task.id: task.predictions for task in project.remote().values()}
    change_policy(lab.services, project.id, {"paused": False}, "test")

    assert reconcile(lab.services, project.id), "there is more to write"
    assert len(project.queue()) == WRITES_PER_RUN
    assert {task.id: task.predictions for task in project.remote().values()} == scores
    project.reconcile()
    assert [project.stored(task).score for task in project.queue()] == sorted(
        project.stored(task).wanted_score for task in project.tasks
    )


def test_in_a_large_team_held_tasks_go_to_the_back_and_stay_with_their_holders(lab, crew, monkeypatch):
    monkeypatch.setattr("relabel.window.CROWDED_TEAM", len(crew))
    project = lab.project(80).connect(paused=True)
    for annotator in crew:
        annotator.submit(project.served_to(annotator), "cat")
    held = {annotator: project.served_to(annotator) for annotator in crew}

    for annotator in crew:
        project.reconcile()
        assert set(project.queue()[-len(crew) :]) == set(held.values())
        assert project.served_to(annotator) == held[annotator]
        annotator.submit(held[annotator], "cat")
        held[annotator] = project.served_to(annotator)


def test_a_second_reconcile_writes_nothing(lab, crew, monkeypatch):
    project = lab.project(6)
    for task in project.tasks[:3]:
        crew[0].submit(task, "cat")
    project.connect().refit()
    writes = []
    monkeypatch.setattr(lab.client, "write", lambda *call: writes.append(call))

    project.reconcile()

    assert writes == []
