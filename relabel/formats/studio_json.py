"""Label Studio's JSON export, current, old and Enterprise: one record per task, with its annotations inside."""

from collections.abc import Iterable, Mapping
from typing import Any

from relabel.errors import RelabelError
from relabel.formats.answers import choice_in, items_in, picks_in
from relabel.formats.cells import text_of
from relabel.formats.collected import Collected, moment_of
from relabel.formats.tables import Record


def is_task(record: Mapping[str, Any]) -> bool:
    return isinstance(record.get("annotations", record.get("completions")), list) or isinstance(
        record.get("data"), dict
    )


def collect_tasks(records: Iterable[Record], found: Collected) -> None:
    for position, (line, record) in enumerate(records, 1):
        task = text_of(record.get("id")) or f"#{position}"  # A file that is made for import has no ids yet.
        annotations = record.get("annotations") or record.get("completions") or []
        if not isinstance(annotations, list) or not all(isinstance(each, dict) for each in annotations):
            raise RelabelError(
                f"{found.path}, line {line:,}: the annotations of task {task} are not a list of objects. "
                "Export the project again as JSON, with its annotations in full."
            )
        found.add_task(task, record["data"] if isinstance(record.get("data"), dict) else {})
        for annotation in annotations:
            _add_annotation(found, task, annotation)
        predictions = record.get("predictions")
        for prediction in predictions if isinstance(predictions, list) else ():
            # Without its predictions in full, an export holds only their ids.
            if isinstance(prediction, dict) and (picks := picks_in(prediction.get("result"))):
                found.counts["predictions"] += 1
                if found.wanted.predictions:
                    model = text_of(prediction.get("model_version")) or "model"
                    found.predictions.append((task, model, found.code(picks)))


def _add_annotation(found: Collected, task: str, annotation: Mapping[str, Any]) -> None:
    if annotation.get("was_cancelled") or annotation.get("skipped"):
        found.counts["skips"] += 1
        return
    for item in items_in(annotation.get("result")):
        if item["from_name"] not in found.controls:
            if chosen := choice_in(item):
                found.controls[item["from_name"]] = chosen[0], text_of(item.get("to_name"))
            else:
                found.unsupported[item["from_name"]] = text_of(item.get("type"))
    picks, moment = picks_in(annotation.get("result")), moment_of(annotation, text_of(annotation.get("id")))
    found.add_annotation(task, _annotator(annotation), picks, moment)
    if found.wanted.ground_truth and annotation.get("ground_truth"):
        found.gold.append((moment, task, found.code(picks)))


def _annotator(annotation: Mapping[str, Any]) -> str:
    who = annotation.get("completed_by") or annotation.get("aggregated_completed_by")
    if isinstance(who, list):
        return "+".join(map(text_of, who))
    return text_of((who.get("id") or who.get("email")) if isinstance(who, dict) else who)
