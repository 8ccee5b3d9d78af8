"""Two segmentations of one image, lesion by lesion."""

from collections.abc import Sequence
from dataclasses import dataclass

from vst_annotator.case.case import Lesion
from vst_annotator.case.geometry import Region
from vst_annotator.case.matching import dice, match_lesions


@dataclass(frozen=True)
class Comparison:
    """A lesion that the other segmentation splits or merges is in a pair with each of its counterparts."""

    pairs: tuple[tuple[Lesion, Lesion, float], ...]  # With their Dice.
    missed: tuple[Lesion, ...]  # Only in the reference.
    extra: tuple[Lesion, ...]  # Only in the other.
    dice: float  # Of all lesions together.


def compare(reference: Sequence[Lesion], other: Sequence[Lesion]) -> Comparison:
    first, second = ({str(n): lesion for n, lesion in enumerate(side)} for side in (reference, other))
    pairs: list[tuple[Lesion, Lesion, float]] = []
    missed: list[Lesion] = []
    extra: list[Lesion] = []
    for match in match_lesions(*({key: x.region for key, x in side.items()} for side in (first, second))):
        ours, theirs = [first[key] for key in match.before], [second[key] for key in match.after]
        pairs += [(a, b, score) for a in ours for b in theirs if (score := dice(a.region, b.region))]
        missed += ours if not theirs else []
        extra += theirs if not ours else []
    whole = dice(*(Region.union(*(lesion.region for lesion in side)) for side in (reference, other)))
    pairs.sort(key=lambda pair: -pair[0].region.count)
    return Comparison(tuple(pairs), tuple(missed), tuple(extra), whole)
