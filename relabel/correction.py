"""What an audit says about the model's estimate, for the rest of the project. The result is still an estimate."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import betaln, expit, xlog1py, xlogy

from relabel.errors import RelabelError

# Before the audit, the model is as likely to be right about itself as not. Without this, one unlucky answer in a
# hundred would move a sound estimate by a point, and put a target of 99% out of reach for good.
SOUND_BEFOREHAND = 0.5
# A mistake that a whole team shares hides among the model's honest doubts, and shows only as those go. So an audit says
# little once less than this share of the doubt that it saw is left.
OUTDATED_AT = 0.5


@dataclass(frozen=True)
class Correction:
    """Store it with `dataclasses.asdict`, and restore it with `Correction(**stored)`."""

    claimed: float  # The model's mean confidence on the sampled tasks, when the labels were frozen
    n_right: int
    n_sampled: int

    def __post_init__(self) -> None:
        if not (0 <= self.claimed <= 1 and 0 <= self.n_right <= self.n_sampled and self.n_sampled >= 1):
            raise RelabelError(
                f"A confidence of {self.claimed} with {self.n_right} right out of {self.n_sampled} is impossible. "
                "Give a share from 0 to 1, and the counts of a finished audit."
            )

    @cached_property
    def found(self) -> float:
        """The accuracy at the freeze: the claim or the share found, as far as the sample speaks for each."""
        right, wrong = self.n_right, self.n_sampled - self.n_right
        if_sound = xlogy(right, self.claimed) + xlog1py(wrong, -self.claimed)
        if_not = betaln(right + 1, wrong + 1)
        sound = expit(if_sound - if_not + np.log(SOUND_BEFOREHAND / (1 - SOUND_BEFOREHAND)))
        return float(sound * self.claimed + (1 - sound) * right / self.n_sampled)

    def apply(self, estimate: float, n_labeled: int) -> float:
        """Correct the model's `estimate` over `n_labeled` tasks, among which the audited ones are gold by now."""
        n_unchecked = n_labeled - self.n_sampled
        if n_unchecked <= 0:
            return estimate
        unchecked = max(estimate * n_labeled - self.n_sampled, 0.0) / n_unchecked
        return estimate + (self._corrected(unchecked) - unchecked) * n_unchecked / n_labeled

    def apply_to_sum(self, sum_confidence: float, n_labeled: int) -> float:
        """The same for the sum of confidences that `target.reached` takes."""
        return n_labeled * self.apply(sum_confidence / n_labeled, n_labeled) if n_labeled else 0.0

    def is_outdated(self, estimate: float) -> bool:
        """Whether the model's uncorrected `estimate` has moved so far since the audit that a new one is called for."""
        # Less than one doubtful task in the sample is a change that no audit of this size could show.
        return 1 - estimate < min(OUTDATED_AT * (1 - self.claimed), 1 - self.claimed - 1 / self.n_sampled)

    def _corrected(self, estimate: float) -> float:
        if self.found >= self.claimed:
            # A modest model is believed up to what the audit saw, and no further.
            return max(estimate, min(estimate + self.found - self.claimed, self.found))
        # The mistakes that the model can't see stay a fixed share of the labels: more votes would only confirm them.
        # But a model that has learned them from the audit's gold has come down by itself, and isn't lowered twice.
        return max(estimate * self.found / self.claimed, min(estimate, self.found))
