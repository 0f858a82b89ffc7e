"""How often the majority of independent annotators is right, on two classes (section 3.2)."""

from math import sqrt

from scipy.special import bdtr

from relabel.errors import RelabelError


def majority_quality(p: float, n_annotators: int) -> float:
    """Equation 1: the chance that at most N of 2N + 1 annotators are wrong, if each is right with probability p."""
    if n_annotators < 1 or n_annotators % 2 == 0:
        raise RelabelError(f"Equation 1 has no ties, so it can't take {n_annotators} annotators. Give an odd number.")
    return float(bdtr(n_annotators // 2, n_annotators, 1 - p))


def unequal_majority_quality(p: float, d: float) -> float:
    """Section 3.2.2: the majority of three annotators of quality p - d, p and p + d."""
    return -2 * p**3 + 2 * p * d**2 + 3 * p**2 - d**2


def break_even_spread(p: float) -> float:
    """Figure 5: the d below which those three beat the best of them alone, for p from 0.5 to 1.

    It is the smaller root of (2p - 1) d^2 - d + lead = 0, in the form that also holds at p = 0.5.
    """
    lead = unequal_majority_quality(p, 0) - p
    return 2 * lead / (1 + sqrt(1 - 4 * (2 * p - 1) * lead))
