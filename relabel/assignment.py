"""Who should see which task, so that the expected entropy of the true labels is least: Lam and Stork (2005).

`proba` is (T, K), the present belief about each task. `confusion` is (A, K, K): Pr(vote | true class), a row per true
class. An assignment is (T, A) booleans, true where that annotator is asked about that task. Entropies are in bits.
"""

from itertools import product

import numpy as np
from scipy.special import entr

from relabel.errors import RelabelError
from relabel.votes import Bools, Floats, Ints

MAX_EXACT_CASES = 1_000_000  # assignments times outcomes of the votes; beyond this, trying them all takes minutes
MAX_OUTCOMES = 1024  # n votes on a task have K^n outcomes; greedy follows the likeliest, which is exact up to here


def expected_entropy(proba: Floats, confusion: Floats, assignment: Bools) -> float:
    """E[H(y)] summed over tasks, once the assigned votes are in."""
    return float(sum(entropy_after(belief, confusion[asked]) for belief, asked in zip(proba, assignment, strict=True)))


def assign_exact(proba: Floats, confusion: Floats) -> Bools:
    """The best of all T^A ways to give each annotator one task."""
    n_tasks, (n_annotators, n_classes, _) = len(proba), confusion.shape
    if (n_tasks * n_classes) ** n_annotators > MAX_EXACT_CASES:
        raise RelabelError(
            f"{n_annotators} annotators and {n_tasks} tasks have too many assignments to try. Use assign_greedy."
        )
    tasks = np.arange(n_tasks)
    candidates = (tasks[:, None] == np.array(choice) for choice in product(tasks, repeat=n_annotators))
    nothing = np.zeros((n_tasks, n_annotators), dtype=bool)
    return min(candidates, key=lambda assignment: expected_entropy(proba, confusion, assignment), default=nothing)


def assign_greedy(proba: Floats, confusion: Floats, tasks_each: int = 1, allowed: Bools | None = None) -> Bools:
    """Add the most informative pair of task and annotator, until each annotator has `tasks_each` tasks or none left.

    `allowed` is (T, A), false where an annotator may not take a task, as when they have voted on it. Information
    from independent votes has diminishing returns, so greedy gains at least half of what the best assignment does.
    """
    assignment = np.zeros((len(proba), len(confusion)), dtype=bool)
    if assignment.size == 0:
        return assignment
    noise = _bits(confusion)  # (A, K) H(vote | true class)
    gain = np.column_stack([_bits(proba @ matrix) for matrix in confusion]) - proba @ noise.T  # (T, A) I(y; vote)
    if allowed is not None:
        gain[~allowed] = -np.inf
    outcomes: dict[int, Floats] = {}
    for _ in range(tasks_each * len(confusion)):
        task, annotator = divmod(int(gain.argmax()), len(confusion))
        if gain[task, annotator] == -np.inf:
            break
        assignment[task, annotator] = True
        gain[task, annotator] = -np.inf
        if assignment[:, annotator].sum() == tasks_each:
            gain[:, annotator] = -np.inf
        joint = outcomes[task] = _likeliest(_observe(outcomes.get(task, proba[task, None]), confusion[annotator]))
        for other in np.flatnonzero(gain[task] > -np.inf):
            gain[task, other] = _conditional_bits(joint @ confusion[other]) - joint.sum(axis=0) @ noise[other]
    return assignment


def two_by_two(belief_1: Floats, belief_2: Floats, error_1: float, error_2: float) -> Floats:
    """(..., 4) E[H(y)] under the paper's four strategies, for two binary tasks and two annotators.

    `belief_i` is Pr(first class) of task i, and the two broadcast. `error_j` is how often annotator j flips a label.
    The strategies: 1 both on task 1; 2 both on task 2; 3 annotator i on task i; 4 the other way round.
    """
    x1, x2 = (np.stack([belief, 1 - belief], axis=-1) for belief in (belief_1, belief_2))
    team = np.array([[[1 - error, error], [error, 1 - error]] for error in (error_1, error_2)])
    nobody, first, second = team[:0], team[:1], team[1:]
    strategies = [(team, nobody), (nobody, team), (first, second), (second, first)]
    return np.stack([entropy_after(x1, on_1) + entropy_after(x2, on_2) for on_1, on_2 in strategies], axis=-1)


def labeling_strategy_graph(error_1: float, error_2: float, resolution: int = 200) -> Ints:
    """One square of figure 4: the best strategy, 1 to 4, with task 1's belief along a row and task 2's down a column.

    Of two equally good strategies it shows the one that splits the annotators, and 3 before 4.
    """
    beliefs = (np.arange(resolution) + 0.5) / resolution
    entropies = two_by_two(beliefs[None, :], beliefs[:, None], error_1, error_2)
    preference = np.array([3, 4, 1, 2])
    is_best = np.isclose(entropies, entropies.min(axis=-1, keepdims=True), rtol=0, atol=1e-12)
    best: Ints = preference[is_best[..., preference - 1].argmax(axis=-1)]
    return best


def entropy_after(belief: Floats, confusion: Floats) -> Floats:
    """(..., K) -> (...) E[H(y | one vote from each of these annotators)]."""
    joint = belief[..., None, :]
    for matrix in confusion:
        joint = _observe(joint, matrix)
    return _conditional_bits(joint)


def _observe(joint: Floats, matrix: Floats) -> Floats:
    """Pr(outcome, true class), (..., O, K) -> (..., O K, K): one more vote splits each outcome into K."""
    return (joint[..., None, :] * matrix.T).reshape(*joint.shape[:-2], -1, len(matrix))


def _likeliest(joint: Floats) -> Floats:
    if len(joint) <= MAX_OUTCOMES:
        return joint
    kept = joint[np.argpartition(joint.sum(axis=1), -MAX_OUTCOMES)[-MAX_OUTCOMES:]]
    scaled: Floats = kept / kept.sum()
    return scaled


def _conditional_bits(joint: Floats) -> Floats:
    """(..., O, K) -> (...) H(column | row) of a joint distribution."""
    bits: Floats = _bits(joint).sum(axis=-1) - _bits(joint.sum(axis=-1))
    return bits


def _bits(distribution: Floats) -> Floats:
    bits: Floats = entr(distribution).sum(axis=-1) / np.log(2)
    return bits
