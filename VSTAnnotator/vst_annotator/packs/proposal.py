"""What a pack says of one term."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache


class Source(StrEnum):
    MEASURED = "measured"
    MODEL = "model"


@dataclass(frozen=True)
class Proposal:
    """Values with their evidence in a sentence, or no value and the reason."""

    values: tuple[str, ...] = ()  # Several only for a multiple-choice term; a number is written out.
    evidence: str = ""
    source: Source | None = None
    model: str = ""  # The learner, for a model's proposal.
    probability: float | None = None
    score: float | None = None  # The expected grade of an ordinal term.
    runner_up: str = ""  # A value that came close.
    simulated: bool = False  # The model learned from simulation: its probability is no clinical confidence.
    reason: str = ""
    model_labelled: bool = False  # The model learned from lesions that a model labelled, and no radiologist.
    unsure_below: float | None = None  # The pack's own limit for the probability, if it has one.

    @classmethod
    def measured(cls, value: str, evidence: str) -> Proposal:
        return cls((value,), evidence, Source.MEASURED)

    @classmethod
    @lru_cache(maxsize=256)  # Most of a small lesion's terms share one reason.
    def not_assessed(cls, reason: str) -> Proposal:
        return cls(reason=reason)

    @property
    def value(self) -> str:
        """The values as a table holds them; empty if the term was not assessed."""
        return "|".join(self.values)
