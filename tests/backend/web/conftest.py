import pytest

from relabel_backend.jobs.scheduler import Scheduler
from relabel_backend.web.app import create_app
from tests.servers import HANG_SECONDS


@pytest.fixture
def web(services):
    return create_app(services, Scheduler(services, runner=None)).test_client()


@pytest.fixture
def page(lab, browser):
    """Signed in to the dashboard. A script error, a blocked resource or a call to another host fails the test."""
    lab.listen()
    troubles = []
    with browser.new_context(base_url=lab.url, viewport={"width": 1280, "height": 900}) as context:
        context.set_default_timeout(HANG_SECONDS * 1000)
        page = context.new_page()
        page.on("pageerror", troubles.append)
        page.on("dialog", lambda dialog: troubles.append(dialog.message) or dialog.dismiss())
        page.on("console", lambda message: "Content Security" in message.text and troubles.append(message.text))
        page.on("request", lambda call: call.url.startswith((lab.url, "data:")) or troubles.append(call.url))
        page.goto("/sign-in")
        page.get_by_label("Secret").fill(lab.services.credentials.secret)
        page.keyboard.press("Enter")
        page.wait_for_url(lab.url + "/")
        yield page
    assert troubles == []
