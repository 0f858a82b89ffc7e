from itertools import product
from math import prod

import pytest

from relabel.errors import RelabelError
from relabel.simulation.papers.majority_quality import break_even_spread, majority_quality, unequal_majority_quality


def by_enumeration(*qualities):
    return sum(
        prod(p if right else 1 - p for p, right in zip(qualities, outcome, strict=True))
        for outcome in product([True, False], repeat=len(qualities))
        if sum(outcome) > len(qualities) / 2
    )


@pytest.mark.parametrize("p", [0.0, 0.4, 0.7, 1.0])
@pytest.mark.parametrize("n", [1, 3, 7])
def test_equation_1(p, n):
    assert majority_quality(p, n) == pytest.approx(by_enumeration(*[p] * n))


def test_three_unequal_annotators():
    assert unequal_majority_quality(0.7, 0.15) == pytest.approx(by_enumeration(0.55, 0.7, 0.85))


@pytest.mark.parametrize("p", [0.5, 0.6, 0.8, 0.95, 1.0])
def test_at_the_break_even_spread_three_equal_their_best(p):
    d = break_even_spread(p)
    assert 0 <= d <= 1 - p
    assert by_enumeration(p - d, p, p + d) == pytest.approx(p + d)


def test_an_even_team_is_refused():
    with pytest.raises(RelabelError, match="odd"):
        majority_quality(0.7, 4)
