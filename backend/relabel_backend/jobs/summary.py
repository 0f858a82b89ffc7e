"""What a refit finds out about the annotators, as JSON for status and the dashboard."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from relabel import conduct
from relabel.formats.annotations import Role
from relabel.formats.form import answer_text
from relabel.questions import Fitted, Labels
from relabel.questions.parts import Part
from relabel.typical_agreement import typical_agreement
from relabel.votes import Ints
from relabel_backend.store.models import Annotation, Project
from relabel_backend.store.team import Timing, seconds_per_label
from relabel_backend.store.votes import Material

PARTS_REVIEWED = 3  # The ones with the most votes. Each further one makes every flag harder to earn.
CONFUSIONS_SHOWN = 3
VOTES_TIMED = 100_000  # the latest

Times = dict[int, list[Timing]]  # by annotator


def load_times(session: Session, project: Project) -> Times:
    query = select(Annotation.annotator, Annotation.created_at, Annotation.lead_time)
    times: Times = defaultdict(list)
    votes = query.where(Annotation.project_id == project.id, Annotation.role == Role.VOTE)
    for annotator, at, took in session.execute(votes.order_by(Annotation.created_at.desc()).limit(VOTES_TIMED)):
        times[annotator].append((annotator, at, took))
    return times


def summarize(fitted: Fitted, labels: Labels, material: Material, times: Times) -> dict[str, Any]:
    turn = {(task, annotator): position for position, (task, annotator, _) in enumerate(material.ballots)}

    def in_time_order(part: Part) -> Ints:
        """The positions of people's votes among the part's."""
        votes, human = part.votes, np.flatnonzero(part.is_human)
        pairs = zip(part.task[votes.task[human]].tolist(), votes.annotator[human].tolist(), strict=True)
        return human[np.argsort([turn[labels.tasks[task], fitted.voters[voter][1]] for task, voter in pairs])]

    reviews, mistakes = _review(fitted, labels, in_time_order), _mistakes(labels, material)
    annotators = [
        record
        | asdict(reviews.get(record["id"], conduct.Conduct()))
        | {"confusions": mistakes[record["id"]], "seconds_per_label": seconds_per_label(times[record["id"]])}
        for record in fitted.report["annotators"]
    ]
    return fitted.report | {
        "annotators": annotators,
        "typical_agreement": _typical_agreement(labels, in_time_order),
        "n_classes": max((each.part.votes.n_classes for each in labels.parts), default=2),
        "estimated_accuracy": labels.estimated_accuracy,
    }


def _typical_agreement(labels: Labels, in_time_order: Callable[[Part], Ints]) -> dict[str, Any]:
    """For each question that is one single choice."""
    n_parts = Counter(each.part.question for each in labels.parts)
    found = {
        each.part.question: typical_agreement(each.part.votes.select(in_time_order(each.part)), each.verdicts.proba)
        for each in labels.parts
        if n_parts[each.part.question] == 1
    }
    return {question: {"raw": typical.raw, "alpha": typical.alpha} for question, typical in found.items() if typical}


def _review(fitted: Fitted, labels: Labels, in_time_order: Callable[[Part], Ints]) -> dict[int, conduct.Conduct]:
    """The trend is that of the largest part, and the flag is the first that any part raises."""
    largest = sorted(labels.parts, key=lambda each: -len(each.part.human_votes))[:PARTS_REVIEWED]
    reviews: dict[int, conduct.Conduct] = {}
    for each in largest:
        if each.scorer is None or each.context is None:
            continue
        votes, order = each.part.votes, in_time_order(each.part)
        beliefs = conduct.beliefs_without_each_vote(each.scorer, votes, each.context, each.part.gold)
        found = conduct.review(votes.select(order), beliefs[order], conduct.FALSE_ALARMS / len(largest))
        for (is_human, annotator), review in zip(fitted.voters, found, strict=True):
            if is_human:
                first = reviews.get(annotator, review)
                reviews[annotator] = conduct.Conduct(first.trend, first.flag or review.flag)
    return reviews


def _mistakes(labels: Labels, material: Material) -> dict[int, list[dict[str, Any]]]:
    """Each annotator's commonest departures from the label."""
    label_of = dict(zip(labels.tasks, labels.label, strict=True))
    counts: dict[int, Counter[tuple[str, str]]] = defaultdict(Counter)
    for task, annotator, answer in material.ballots:
        for question, value in (label_of[task] or {}).items():
            if answer.get(question, value) != value:
                counts[annotator][answer_text({question: value}), answer_text({question: answer[question]})] += 1
    commonest = {annotator: pairs.most_common(CONFUSIONS_SHOWN) for annotator, pairs in counts.items()}
    rows = {a: [{"label": label, "vote": vote, "count": n} for (label, vote), n in top] for a, top in commonest.items()}
    return defaultdict(list, rows)
