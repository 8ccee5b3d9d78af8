"""The checks that an organ registers. They guard every pack of that organ, whoever wrote the pack."""

from collections.abc import Callable
from dataclasses import dataclass

from vst_annotator.case.case import Case
from vst_annotator.measure.patch import Patch
from vst_annotator.registry import ORGAN_CHECKS


@dataclass(frozen=True)
class Flag:
    """A doubt about an outline: a reason to look at it, which changes no proposal."""

    kind: str  # A few words, such as "speck".
    text: str


@dataclass(frozen=True)
class OrganChecks:
    # These two raise NotAssessable: for masks or phases that were mixed up, and for another organ's lesion.
    case: Callable[[Case], None] = lambda case: None
    lesion: Callable[[Patch], None] = lambda patch: None
    outline: Callable[[Patch], tuple[Flag, ...]] = lambda patch: ()


def organ_checks(case: Case) -> OrganChecks:
    return ORGAN_CHECKS.get(case.organ_type.name, OrganChecks())
