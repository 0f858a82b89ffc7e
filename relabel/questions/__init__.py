"""The engine for a whole form: several questions, of any kind, on each task.

Every question is cut into single-choice parts, the single-choice engine weighs each part, and the parts' verdicts
are joined again. Ratings and boxes have a model of their own on top (scales.py, boxes.py).
A form with one single-choice question has one part, and gets what `relabel.aggregate` gives.

    form = parse_form(config)
    tasks = {1: {"text": "Purrs"}, 2: {"text": "Barks"}}
    ballots = [(1, "a", {"animal": "cat"}), (1, "b", {"animal": "cat"})]
    fitted = refit(form, tasks, ballots)
    fitted.score({1: tasks[1]}, ballots).label  # [{"animal": "cat"}]
"""

from relabel.questions.fitted import Fitted, refit
from relabel.questions.labels import NOT_ASKED, Labels
from relabel.questions.methods import aggregate_form
from relabel.questions.poll import Ballot, Key

__all__ = ["NOT_ASKED", "Ballot", "Fitted", "Key", "Labels", "aggregate_form", "refit"]
