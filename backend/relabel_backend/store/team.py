"""Who works on a project, and how fast."""

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from relabel.formats.annotations import NOBODY
from relabel.routing import LIST_LENGTH
from relabel.window import Team
from relabel_backend.store.models import Annotation, Annotator, Project

# Both are counted back from the project's latest annotation, so a night or a holiday changes nothing.
MEMBER_SECONDS = 7 * 24 * 3600
WORKING_SECONDS = 15 * 60
MAX_MEMBERS = 200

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
    return Team(members, working, outsiders, _pace(session, project, now), latest, per_tab)


def _pace(session: Session, project: Project, now: float) -> float:
    lately = select(Annotation.id).where(
        Annotation.project_id == project.id, Annotation.created_at > now - PACE_SECONDS
    )
    lately = lately.limit(int(MAX_PACE * PACE_SECONDS))
    return session.execute(select(func.count()).select_from(lately.subquery())).scalar_one() / PACE_SECONDS
