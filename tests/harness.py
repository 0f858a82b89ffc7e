"""A Relabel beside a real Label Studio, which a test can step by hand or run as a service."""

import threading
import time
from contextlib import ExitStack, contextmanager

import requests
from click.testing import CliRunner
from sqlalchemy import select
from werkzeug.serving import make_server

from relabel_backend.cli import main
from relabel_backend.demo import people, processes
from relabel_backend.jobs.reconcile import reconcile_fully
from relabel_backend.jobs.refit import refit
from relabel_backend.jobs.scheduler import Scheduler
from relabel_backend.manager import connection
from relabel_backend.manager.status import project_status
from relabel_backend.services import Services
from relabel_backend.settings import Settings
from relabel_backend.store.models import Decision, Task
from relabel_backend.studio.records import MODEL_VERSION
from relabel_backend.web.app import create_app
from tests.servers import HANG_SECONDS


def cli(*arguments, env=None):
    """Run a command in this process. An exception other than its own exit would be a traceback, and fails the test."""
    theirs = dict.fromkeys(field.alias for field in Settings.model_fields.values())
    return CliRunner().invoke(main, list(map(str, arguments)), env=theirs | (env or {}), catch_exceptions=False)


@contextmanager
def open_in_label_studio(browser, annotator, project):
    """The project's task table, signed in as this annotator."""
    with browser.new_context() as context:
        context.set_default_timeout(HANG_SECONDS * 1000)
        page = context.new_page()
        page.goto(f"{annotator.url}/user/login/?next=/projects/{project.id}/data")
        page.fill("input[name=email]", annotator.email)
        page.fill("input[name=password]", annotator.password)
        page.keyboard.press("Enter")
        yield page


class Lab(ExitStack):
    def __init__(self, studio_url, token, folder, **env):
        super().__init__()
        self.folder = folder
        self.env = processes.relabel_environment(studio_url, token, folder / "relabel") | env
        self.url = self.env["RELABEL_PUBLIC_URL"]
        self.ahead = 0.0
        self.services = Services(Settings.of(self.env), clock=lambda: time.time() + self.ahead)
        self.studio = self.services.studio
        self.client = self.studio.client
        self.is_listening = False
        self.callback(self.services.store.engine.dispose)

    def listen(self):
        """Answer Label Studio's calls, but leave every reconcile and refit to the test."""
        if not self.is_listening:
            app = create_app(self.services, Scheduler(self.services, runner=None))
            server = make_server("127.0.0.1", int(self.url.rpartition(":")[2]), app, threaded=True)
            threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
            self.callback(server.server_close)
            self.callback(server.shutdown)
            self.is_listening = True

    def serve(self, **env):
        """Start `relabel serve` as a process."""
        self.env |= env
        self.is_listening = True
        return self.enter_context(processes.relabel_service(self.env, self.folder / "serve.log"))

    def work(self):
        return self.enter_context(
            processes.running(processes.relabel_command("worker"), self.env, self.folder / "worker.log")
        )

    def cli(self, *arguments, **env):
        return cli(*arguments, env=self.env | env)

    def post(self, path, body):
        return requests.post(self.url + path, json=body, auth=("relabel", self.services.credentials.secret), timeout=60)

    def project(self, n_tasks, classes=("cat", "dog"), config=None, **settings):
        project_id = people.create_project(self.client, "A test", config or people.labeling_config(classes), **settings)
        project = LabProject(self, project_id)
        project.add_tasks(n_tasks)
        return project


class LabProject:
    def __init__(self, lab, project_id):
        self.lab, self.id, self.tasks = lab, project_id, []

    def add_tasks(self, count, **fields):
        """Their texts are all alike, so a classifier has nothing to go by and the votes alone decide."""
        tasks = [{"data": {"text": "an animal"}} | fields] * count
        added = people.import_tasks(self.lab.client, self.id, tasks) if count else []
        self.tasks += added
        return added

    def connect(self, **policy):
        self.lab.listen()
        connection.connect(self.lab.services, self.id, self.lab.url, policy, "test")
        return self

    def reconcile(self):
        reconcile_fully(self.lab.services, self.id)

    def refit(self):
        self.reconcile()
        refit(self.lab.services.store, self.id, self.lab.services.clock)
        self.reconcile()

    def set_policy(self, **changes):
        connection.change_policy(self.lab.services, self.id, changes, "test")
        self.reconcile()

    @property
    def status(self):
        return project_status(self.lab.services, self.id)

    def stored(self, task_id):
        with self.lab.services.store.session() as session:
            return session.scalar(select(Task).where(Task.project_id == self.id, Task.id == task_id))

    def decisions(self, task_id):
        with self.lab.services.store.session() as session:
            query = select(Decision).where(Decision.project_id == self.id, Decision.task_id == task_id)
            return [(decision.action, decision.reason) for decision in session.scalars(query.order_by(Decision.id))]

    def settings(self):
        return self.lab.client.read(f"/api/projects/{self.id}/")

    def change(self, **settings):
        self.lab.studio.update_project(self.id, settings)

    def remote(self):
        return {task.id: task for task in self.lab.studio.task_page(self.id).tasks}

    def queue(self):
        """The tasks that Label Studio would serve, first to last, by its own state."""

        def is_open(task):
            return (
                not task.is_labeled
                and sum(not (a.was_cancelled or a.ground_truth) for a in task.annotations) < task.overlap
            )

        def score(task):
            return min((p.score for p in task.predictions if p.model_version == MODEL_VERSION), default=2)

        return [task.id for task in sorted(filter(is_open, self.remote().values()), key=score)]

    def served_to(self, annotator):
        task = annotator.next_task(self.id)
        return task and task["id"]

    def work_off(self, annotators, label=lambda annotator, task: "cat"):
        """Everyone labels until nobody is served anything. Returns the tasks in the order served."""
        done = []
        while True:
            before = len(done)
            for annotator in annotators:
                if task := self.served_to(annotator):
                    annotator.submit(task, label(annotator, task))
                    done.append(task)
                    self.reconcile()
            if len(done) == before:
                return done

    def api(self, method, path="", body=None, **params):
        """Call the project's JSON API, and return the reply."""
        login = "relabel", self.lab.services.credentials.secret
        url = f"{self.lab.url}/api/projects/{self.id}{path}"
        return requests.request(method, url, json=body, params=params, auth=login, timeout=60)

    def import_votes(self, votes, texts=None):
        """One task for each {annotator: label}, in one import."""
        tasks = [
            {
                "data": {"text": texts[n] if texts else "an animal"},
                "annotations": [
                    {"result": people.answer(label), "completed_by": annotator.id, "ground_truth": False}
                    for annotator, label in cast.items()
                ],
            }
            for n, cast in enumerate(votes)
        ]
        added = people.import_tasks(self.lab.client, self.id, tasks)
        self.tasks += added
        return added
