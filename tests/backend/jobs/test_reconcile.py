"""Whatever happens in Label Studio, in any order, reconcile ends level with it and within the budget."""

from contextlib import suppress
from unittest.mock import patch

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule, run_state_machine_as_test

from relabel_backend.demo.people import answer
from relabel_backend.jobs.reconcile import reconcile

PEOPLE = st.integers(0, 3)
LABELS = st.sampled_from(["cat", "dog"])
PICKS = st.integers(0, 100)


class Killed(BaseException):
    pass


def machine_for(lab, crew):
    class Machine(RuleBasedStateMachine):
        @initialize(n_tasks=st.integers(2, 5), spare=st.integers(1, 8))
        def connect(self, n_tasks, spare):
            self.project, self.annotations = lab.project(n_tasks).connect(budget=n_tasks + spare), {}

        @rule(turns=st.lists(st.tuples(PEOPLE, st.none() | LABELS), min_size=1, max_size=4))
        def label_or_skip(self, turns):
            for person, label in turns:
                if task := self.project.served_to(crew[person]):
                    self.annotations[crew[person].submit(task, label) if label else crew[person].skip(task)] = task

        @precondition(lambda self: self.project.tasks)
        @rule(person=PEOPLE, label=LABELS, pick=PICKS)
        def label_from_the_table(self, person, label, pick):
            task = _picked(self.project.tasks, pick)
            self.annotations[crew[person].submit(task, label)] = task

        @precondition(lambda self: self.annotations)
        @rule(pick=PICKS, label=st.none() | LABELS)
        def edit_or_delete_an_annotation(self, pick, label):
            path = f"/api/annotations/{(annotation := _picked(self.annotations, pick))}/"
            if label:
                lab.client.write("PATCH", path, {"result": answer(label)})
            else:
                lab.client.write("DELETE", path)
                del self.annotations[annotation]

        @rule(count=st.integers(1, 2))
        def import_tasks(self, count):
            self.project.add_tasks(count)

        @precondition(lambda self: self.project.tasks)
        @rule(pick=PICKS)
        def delete_a_task(self, pick):
            self.project.tasks.remove(task := _picked(self.project.tasks, pick))
            lab.client.write("DELETE", f"/api/tasks/{task}/")
            self.annotations = {annotation: other for annotation, other in self.annotations.items() if other != task}

        @rule(change=st.sampled_from([{"maximum_annotations": 3}, {"sampling": "Uniform sampling"}]))
        def change_the_settings(self, change):
            self.project.change(**change)

        @rule(budget=st.integers(1, 20), paused=st.booleans(), max_labels=st.integers(2, 4))
        def change_the_policy(self, **changes):
            assert self.project.api("PATCH", "/policy", changes).ok

        @rule(writes=st.integers(1, 3))
        def reconcile_and_die_after(self, writes):
            write, allowed = lab.client.write, iter(range(writes - 1))

            def write_and_die(*call):
                reply = write(*call)
                if next(allowed, None) is None:
                    raise Killed
                return reply

            with patch.object(lab.client, "write", write_and_die), suppress(Killed):
                reconcile(lab.services, self.project.id, check=True)

        @rule(refit=st.booleans())
        def catch_up(self, refit):
            project = self.project
            project.refit() if refit else project.reconcile()
            remote, queue, status = project.remote(), project.queue(), project.status
            stored = {task: project.stored(task) for task in remote}

            assert (status.tasks, status.fault) == (len(remote), None)
            for task in remote.values():
                votes = {a.completed_by for a in task.annotations if not a.was_cancelled}
                assert {a.id for a in stored[task.id].annotations} == {a.id for a in task.annotations}
                assert (stored[task.id].n_votes, len(task.predictions)) == (len(votes), 1)
                assert (task.id in queue) == (stored[task.id].slots > 0)
                assert votes or task.id in queue, "A first label is never withheld."
                assert not votes or task.id not in queue or len(votes) < status.policy["max_labels"]
            repeats = [task for task in queue if stored[task].n_votes]
            room = 0 if status.policy["paused"] else status.budget - status.spent - status.first_labels_missing
            assert len(repeats) <= max(room, 0)
            assert project.settings()["maximum_annotations"] == 1
            with patch.object(lab.client, "write", side_effect=AssertionError("Nothing is left to write.")):
                project.reconcile()

        def teardown(self):
            if hasattr(self, "project"):
                self.catch_up(refit=False)

    return Machine


def _picked(among, pick):
    return list(among)[pick % len(among)]


def test_reconcile_ends_level_with_label_studio_after_any_history(lab, crew):
    quick = settings(
        max_examples=10,
        stateful_step_count=25,
        derandomize=True,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(machine_for(lab, crew), settings=quick)
