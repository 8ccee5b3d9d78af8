"""The count of lesions like this one, as a feature for learners."""

from __future__ import annotations

from typing import TYPE_CHECKING

from vst_annotator.case.case import Case
from vst_annotator.features.family import Family, Feature, Values
from vst_annotator.measure.patch import Patch
from vst_annotator.memo import memoised

if TYPE_CHECKING:
    from vst_annotator.organs.liver.similar import Candidate


@memoised
def search_once(case: Case) -> tuple[Candidate, ...]:
    """One search serves the report, the rules and all lesions of a case."""
    from vst_annotator.organs.liver.similar import find_similar  # Most features do without it.

    return find_similar(case)


def candidate_count(case: Case) -> int:
    """Those that wait for a reader."""
    return len(search_once(case)) if case.open_candidates is None else case.open_candidates


def _compute(patch: Patch) -> Values:
    # The sum is the same whether or not a reader has yet accepted the candidates.
    return {"similar_count": len(patch.case.lesions) - 1 + len(search_once(patch.case))}


FAMILY = Family(
    "load",
    "The other lesions of the liver, outlined or found by the search for lesions like the largest.",
    (Feature("similar_count", "Number of similar lesions", "", "similar lesions outlined or found: {:.0f}"),),
    _compute,
)
