"""The refit job: learn annotators' skill and the classifier from all stored votes."""

import logging
import time
from collections.abc import Callable
from functools import reduce
from typing import Any

from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session

from relabel import questions
from relabel.errors import RelabelError
from relabel.questions import Fitted
from relabel.questions.merge import merge
from relabel.votes import Ints
from relabel_backend.jobs.embeddings import embeddings
from relabel_backend.jobs.summary import load_times, summarize
from relabel_backend.store import locks
from relabel_backend.store.database import Store
from relabel_backend.store.models import Fit, Project
from relabel_backend.store.projects import find_project
from relabel_backend.store.sample import SAMPLE_SIZE, Sample
from relabel_backend.store.shards import Shards
from relabel_backend.store.votes import Material, load_material

log = logging.getLogger(__name__)

# Enough is new after this many changes, or after this share of the votes or of the tasks.
MIN_CHANGES = 10
SHARE_OF_VOTES = 0.02
SHARE_OF_TASKS = 0.002
# Fewer changes get their refit once the team pauses, and no more often than this: small projects sooner.
PAUSE_SECONDS = 3.0
MAX_REST_SECONDS = 60.0
REST_SECONDS_PER_VOTE = 0.05
REST_SECONDS_PER_TASK = 0.005  # Every task is judged again after a refit. That then takes a few percent of the time.
RETRY_SECONDS = 20.0
LARGE = 20_000  # tasks and votes together, from which a refit takes more than a few seconds


def is_large(project: Project) -> bool:
    return project.tally.tasks + project.tally.votes >= LARGE


def refit_is_due(project: Project, now: float) -> bool:
    fit, tally = project.fit, project.tally
    if not project.is_synced:
        return False
    if fit.error and fit.attempted_at and project.refit_asked_at <= fit.attempted_at:
        return now - fit.attempted_at > RETRY_SECONDS
    if fit.finished_at is None or project.refit_asked_at > fit.started_at:
        return True
    changes, rested = project.revision - fit.revision, now - fit.finished_at
    if changes == 0 or rested < fit.finished_at - fit.started_at:  # Refits get half of a core at most.
        return False
    if changes >= max(MIN_CHANGES, SHARE_OF_VOTES * tally.votes, SHARE_OF_TASKS * tally.tasks):
        return True
    paused = now - project.newest_seen_at > PAUSE_SECONDS
    rest = min(REST_SECONDS_PER_VOTE * tally.votes, MAX_REST_SECONDS)
    return paused and rested > max(rest, REST_SECONDS_PER_TASK * tally.tasks)


def refit(store: Store, project_id: int, clock: Callable[[], float] = time.time, embed: bool = True) -> None:
    """Store a new fit, unless the last one is current. A failure is stored too, and the last fit stays in use."""
    with store.session(lock=locks.refit(project_id)) as session:
        project, started = find_project(session, project_id), clock()
        fit = project.fit
        if fit.finished_at and fit.revision == project.revision and project.refit_asked_at <= fit.started_at:
            fit.attempted_at, fit.error = fit.started_at, None  # Whatever failed since, nothing is missing.
            return
        fit.attempted_at, fit.error = started, None
        session.commit()
        try:
            fitted, summary, sample = _learn(store, session, project, embed)
            fit.arrays, fit.summary, fit.sample = fitted.to_bytes(), summary, sample.to_bytes()
            fit.revision, fit.started_at, fit.finished_at = project.revision, started, clock()
            figures = {"project": project_id, "votes": summary["n_votes"], "seconds": round(clock() - started, 2)}
            log.info("Refitted project %(project)d on %(votes)d votes in %(seconds).1f s.", figures, extra=figures)
        except OperationalError:
            raise  # The store itself failed, and can't be told so.
        except RelabelError as error:
            fit.error = str(error)
        except Exception as error:
            log.exception("The refit of project %d failed.", project_id, extra={"project": project_id})
            fit.error = f"{type(error).__name__}: {error}"


def _learn(store: Store, session: Session, project: Project, embed: bool) -> tuple[Fitted, dict[str, Any], Sample]:
    shards, strategy = Shards.of(session, project), project.policy.strategy
    # An export must find the same labels, but the paper's forest needs a new sample at each refit.
    seed = 0 if strategy == "auto" else project.revision

    def load(keys: Ints) -> Material:
        material = load_material(session, project, keys)
        session.commit()
        return material

    def fit(material: Material) -> Fitted:
        features = embeddings(store.settings, project.form, material) if embed else None
        return questions.refit(project.form, *material.arguments, strategy, seed, features)

    first = load(shards.voted[0])
    fitted = reduce(merge, (fit(load(keys)) for keys in shards.voted[1:]), fit(first))
    summary = summarize(fitted, fitted.score(*first.arguments), first, load_times(session, project))
    sample = Sample.of(fitted.score(*load(shards.sample(SAMPLE_SIZE)).arguments))
    return fitted, summary | {"n_tasks": shards.n_tasks}, sample


def note_crash(store: Store, project_id: int, now: float) -> None:
    """For a job whose process died, and so couldn't say why."""
    with store.session() as session:
        fit = session.get_one(Fit, project_id)
        fit.attempted_at, fit.error = now, "Its process died or lost the store. If that recurs, it may lack memory."
