"""A project that simulated annotators label all the while, and what must hold of it after any fault."""

import html
import random
import threading
import time
from contextlib import contextmanager

import requests
from sqlalchemy import select

from relabel_backend.store.models import Annotation, Audit, AuditItem, PolicyChange, Ruling, Task
from tests.servers import eventually

NEW_TASKS, LABELS_BEFORE, LABELS_AFTER = 4, 8, 4  # Each task wants three votes, so there is always work for the budget.


class Campaign:
    def __init__(self, lab, crew):
        self.lab, self.crew, self.submitted = lab, crew, 0
        self.between_turns = threading.Lock()
        self._last_error = self._failure = None
        self.project = project = lab.project(0)
        project.import_votes([{crew[0]: "cat"}, {crew[1]: "dog"}, {crew[2]: "cat"}])
        project.connect(budget=4, min_labels=3)
        self._call("PUT", f"/tasks/{project.tasks[0]}/ruling", {"label": "dog"})
        self._call("POST", "/audits", {"n": 2})
        self._call("PUT", "/audits/open/1", {"label": "cat"})

    @contextmanager
    def labeling(self):
        done = threading.Event()
        team = threading.Thread(target=self._take_turns, args=(done,))
        team.start()
        try:
            yield self
        finally:
            done.set()
            team.join()

    def _take_turns(self, done):
        held, answers = dict.fromkeys(self.crew), random.Random(0)
        while not done.is_set():
            for annotator in self.crew:
                task, held[annotator] = held[annotator], None
                try:
                    with self.between_turns:
                        if task:
                            annotator.submit(task, answers.choice(["cat", "cat", "dog"]))
                            self.submitted += 1
                        held[annotator] = self.project.served_to(annotator)
                except requests.RequestException as error:  # Label Studio is down, or the task is gone.
                    self._last_error = error
                time.sleep(0.3)

    @contextmanager
    def surviving(self):
        """The body is the fault. It begins while there is work, and afterwards more work must get done."""
        assert not self._failure, f"The campaign has not recovered from an earlier test: {self._failure}"
        try:
            yield from self._around_the_fault()
        except AssertionError as error:
            self._failure = repr(error)
            error.add_note(f"The annotators' last error: {self._last_error}\n{self.project.status}")
            raise

    def _around_the_fault(self):
        before = self.submitted
        self._raise_budget(LABELS_BEFORE)
        self.project.add_tasks(NEW_TASKS)
        eventually(lambda: self.submitted > before)
        decided = self._what_people_decided()
        yield
        assert eventually(self._what_people_decided, ignoring=Exception) == decided
        eventually(self._is_level_and_spent)
        self._raise_budget(LABELS_AFTER)
        eventually(self._is_level_and_spent)
        eventually(lambda: (status := self.project.status).fault is None and status.fit.error is None)
        assert self.project.status.spent <= self.budget + len(self.crew)

    def refit(self):
        """Waits for a refit that begins after this call."""
        asked, event = time.time(), {"action": "START_TRAINING", "project": {"id": self.project.id}}
        eventually(lambda: self.lab.post("/webhook", event).ok)
        eventually(lambda: (fit := self.project.status.fit).finished_at - fit.seconds > asked)

    def wait_until_named(self, words, on_dashboard=True):
        def dashboard():
            login = "relabel", self.lab.services.credentials.secret
            return requests.get(f"{self.lab.url}/projects/{self.project.id}", auth=login, timeout=60).text

        eventually(lambda: words in self.lab.cli("status", self.project.id).output)
        if on_dashboard:
            eventually(lambda: words in html.unescape(dashboard()))

    def _raise_budget(self, by):
        status = self.project.status
        self.budget = max(status.budget, status.spent) + by
        self._call("PATCH", "/policy", {"budget": self.budget})

    def _call(self, *request):
        assert (reply := self.project.api(*request)).ok, reply.text

    def _is_level_and_spent(self):
        time.sleep(0.3)
        if self.project.status.spent < self.budget:
            return False
        theirs = {
            a.id: (task.id, a.completed_by, {"label": a.result[0]["value"]["choices"][0]})
            for task in self.project.remote().values()
            for a in task.annotations
        }
        columns = Annotation.id, Task.id, Annotation.annotator, Annotation.answer
        with self.lab.services.store.session() as session:
            rows = session.execute(select(*columns).join(Task).where(Task.project_id == self.project.id))
            ours = {annotation: tuple(rest) for annotation, *rest in rows}
        return ours == theirs and not self.project.queue()

    def _what_people_decided(self):
        queries = (
            select(PolicyChange.policy_json)
            .where(PolicyChange.project_id == self.project.id)
            .order_by(PolicyChange.id),
            select(Ruling.task_id, Ruling.answer).where(Ruling.project_id == self.project.id),
            select(Audit.digest, AuditItem.task_id, AuditItem.answer).join(AuditItem).order_by(AuditItem.position),
        )
        with self.lab.services.store.session() as session:
            found = [session.execute(query).all() for query in queries]
        assert all(found)
        return found
