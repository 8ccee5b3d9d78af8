"""The count of lesions like this one, as a feature for learners."""

from vst_annotator.case.case import Case
from vst_annotator.features.family import Family, Feature, Values
from vst_annotator.measure.patch import Patch
from vst_annotator.memo import memoised


@memoised
def candidate_count(case: Case) -> int:
    """One search serves all lesions of a case."""
    from vst_annotator.organs.liver.similar import find_similar  # Only a lone lesion needs it.

    return len(find_similar(case))


def _compute(patch: Patch) -> Values:
    # The sum is the same whether or not a reader has yet accepted the candidates.
    return {"similar_count": len(patch.case.lesions) - 1 + candidate_count(patch.case)}


FAMILY = Family(
    "load",
    "The other lesions of the liver, outlined or found by the search for lesions like the largest.",
    (Feature("similar_count", "Number of similar lesions", "", "similar lesions outlined or found: {:.0f}"),),
    _compute,
)
