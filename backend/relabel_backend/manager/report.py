"""One self-contained HTML page for a customer."""

from importlib.resources import files

from jinja2 import Environment, PackageLoader

from relabel_backend.manager.overview import overview
from relabel_backend.services import Services
from relabel_backend.web.templating import set_up


def report(services: Services, project_id: int, name_annotators: bool = False) -> str:
    """It holds no task, no cost per label and, unless asked, no annotator's name."""
    environment = Environment(loader=PackageLoader("relabel_backend.web"))
    set_up(environment)
    return environment.get_template("report.html").render(
        view=overview(services, project_id),
        name_annotators=name_annotators,
        now=services.clock(),
        style=(files("relabel_backend.web") / "static" / "relabel.css").read_text("utf-8"),
    )
