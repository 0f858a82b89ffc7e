"""Aggregation methods. Each turns a Problem into (T, K) class probabilities whose rows sum to 1."""

from collections.abc import Callable

from relabel.aggregation.auto import auto
from relabel.aggregation.dawid_skene import dawid_skene
from relabel.aggregation.joint_em import joint_em
from relabel.aggregation.majority import majority
from relabel.aggregation.problem import Problem
from relabel.aggregation.soft import soft
from relabel.votes import Floats

METHODS: dict[str, Callable[[Problem], Floats]] = {
    "auto": auto,
    "majority": majority,
    "soft": soft,
    "dawid-skene": dawid_skene,
    "joint-em": joint_em,
}
