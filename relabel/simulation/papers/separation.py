"""How well a score tells wrong majority labels from right ones (section 6.3)."""

import numpy as np
from scipy.special import expit, logit
from scipy.stats import mannwhitneyu

from relabel.priority.label_uncertainty import estimate_class_prior, lu, nlu
from relabel.votes import Bools, Floats, Ints


def gold_uncertainty(counts: Ints, quality: float, positive_share: float) -> Floats:
    """Gold: the chance that the majority is wrong by equation 6, which knows the quality and the share of class 1."""
    lead = counts[:, 1] - counts[:, 0]
    log_odds = logit(positive_share) + lead * logit(quality)
    return np.asarray(expit(np.where(lead > 0, -log_odds, log_odds)))


def separation(scores: Floats, wrong: Bools) -> float:
    """Mann-Whitney's U over its maximum: the chance that a wrong label outscores a right one. NaN without both."""
    if wrong.all() or not wrong.any():
        return np.nan
    return float(mannwhitneyu(scores[wrong], scores[~wrong]).statistic / (wrong.sum() * (~wrong).sum()))


def compare_scores(counts: Ints, truth: Ints, quality: float, positive_share: float) -> dict[str, float]:
    """Steps 5 and 6 of the paper's experiment, for (T, 2) counts with odd totals."""
    scores = {
        "LU": lu(counts),
        "NLU": nlu(counts, estimate_class_prior(counts)),
        "Gold": gold_uncertainty(counts, quality, positive_share),
    }
    return {name: separation(score, counts.argmax(axis=1) != truth) for name, score in scores.items()}
