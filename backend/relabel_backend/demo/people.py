"""What a manager and an annotator do in Label Studio, through the same calls that its pages make."""

from collections.abc import Iterable, Mapping
from typing import Any
from xml.sax.saxutils import quoteattr

import requests

from relabel_backend.studio.client import BULK_SECONDS, READ_SECONDS, Client

CONTROL = "label"


def labeling_config(classes: Iterable[str]) -> str:
    choices = "".join(f"<Choice value={quoteattr(name)}/>" for name in classes)
    return f'<View><Text name="text" value="$text"/><Choices name="{CONTROL}" toName="text">{choices}</Choices></View>'


def answer(label: str) -> list[dict[str, Any]]:
    return [{"from_name": CONTROL, "to_name": "text", "type": "choices", "value": {"choices": [label]}}]


def create_project(client: Client, title: str, config: str, **settings: Any) -> int:
    return int(client.write("POST", "/api/projects/", {"title": title, "label_config": config} | settings)["id"])


def import_tasks(client: Client, project: int, tasks: Iterable[Mapping[str, Any]]) -> list[int]:
    path = f"/api/projects/{project}/import?return_task_ids=true"
    return sorted(client.write("POST", path, list(tasks), BULK_SECONDS)["task_ids"])


class SimulatedAnnotator:
    """An account of its own, signed in."""

    def __init__(self, url: str, email: str, password: str) -> None:
        self.url, self.email, self.password = url, email, password
        with requests.Session() as browser:
            browser.get(f"{url}/user/signup/", timeout=READ_SECONDS)
            form = {"email": email, "password": password, "csrfmiddlewaretoken": browser.cookies["csrftoken"]}
            browser.post(f"{url}/user/signup/", form, allow_redirects=False, timeout=READ_SECONDS).raise_for_status()
            self._cookies = browser.cookies
        self.id = int(self.call("GET", "/api/current-user/whoami")["id"])

    def next_task(self, project: int) -> dict[str, Any] | None:
        """Press "Label All Tasks". None means "no more tasks"."""
        try:
            return dict(self.call("POST", f"/api/dm/actions?id=next_task&project={project}", {}))
        except requests.HTTPError as error:
            if error.response is not None and error.response.status_code == 404:
                return None
            raise

    def submit(self, task: int, label: str) -> int:
        return self.annotate(task, result=answer(label))

    def skip(self, task: int) -> int:
        return self.annotate(task, result=[], was_cancelled=True)

    def annotate(self, task: int, **annotation: Any) -> int:
        return int(self.call("POST", f"/api/tasks/{task}/annotations/", annotation)["id"])

    def call(self, method: str, path: str, body: Any = None) -> Any:
        response = requests.request(method, self.url + path, json=body, cookies=self._cookies, timeout=READ_SECONDS)
        response.raise_for_status()
        return response.json() if response.content else None
