"""Who works on a project, and how fast."""

from collections.abc import Sequence
from itertools import pairwise
from statistics import median

from sqlalchemy import select
from sqlalchemy.orm import Session

from relabel.formats.annotations import NOBODY
from relabel.routing import LIST_LENGTH
from relabel.window import Team
from relabel_backend.store.models import Annotation, Annotator, Project

# Both are counted back from the project's latest annotation, so a night or a holiday changes nothing.
MEMBER_SECONDS = 7 * 24 * 3600
WORKING_SECONDS = 15 * 60
MAX_MEMBERS = 200

IMPORTED_SECONDS = 0.005  # Labels that come faster were imported.
BREAK_SECONDS = 3600  # A longer gap between two labels is not time spent on one.

Timing = tuple[int, float, float | None]  # an annotator, when they answered, and how long it took if that is known

PACE_SECONDS = 30
MAX_PACE = 5.0  # Labels a second. An import looks faster, and Label Studio can't be kept supplied past this.


def load_team(session: Session, project: Project, now: float) -> Team:
    people = select(Annotator.id, Annotator.last_active_at).where(Annotator.project_id == project.id)
    people = people.where(Annotator.id != NOBODY, Annotator.excluded_at.is_(None))
    people = people.order_by(Annotator.last_active_at.desc()).limit(MAX_MEMBERS)
    last_active = dict(session.execute(people).all())
    latest = max(last_active.values(), default=0.0)
    members = frozenset(annotator for annotator, at in last_active.items() if at > latest - MEMBER_SECONDS)
    working = frozenset(annotator for annotator, at in last_active.items() if at > latest - WORKING_SECONDS)
    outsiders, per_tab = max(project.n_accounts - len(members), 0), LIST_LENGTH if project.policy.routing else 0
    columns = Annotation.annotator, Annotation.created_at, Annotation.lead_time
    lately = select(*columns).where(Annotation.project_id == project.id).order_by(Annotation.created_at.desc())
    recent = session.execute(lately.limit(int(MAX_PACE * PACE_SECONDS))).all()
    pace = sum(at > now - PACE_SECONDS for _, at, _ in recent) / PACE_SECONDS
    return Team(
        members, working, outsiders, pace, latest, per_tab, seconds_per_label(recent), now - latest > WORKING_SECONDS
    )


def seconds_per_label(annotations: Sequence[Timing]) -> float | None:
    """The median of what Label Studio measured, or else of the gaps between one person's annotations."""
    in_order = sorted((annotator, at) for annotator, at, _ in annotations)
    gaps = [later - at for (one, at), (other, later) in pairwise(in_order) if one == other]
    seconds = [took for _, _, took in annotations if took] or gaps
    plausible = [value for value in seconds if IMPORTED_SECONDS < value < BREAK_SECONDS]
    return median(plausible) if plausible and 2 * len(plausible) >= len(seconds) else None
