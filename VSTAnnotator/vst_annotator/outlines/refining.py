"""From a rough outline to an exact one, on a slice or through a volume."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from vst_annotator.case.case import Case
from vst_annotator.case.geometry import Grid, Region, covered
from vst_annotator.case.image import Image
from vst_annotator.case.islands import are_one_lesion, islands
from vst_annotator.case.matching import jaccard
from vst_annotator.errors import InputError
from vst_annotator.outlines.blocks import BlockClassifier
from vst_annotator.outlines.border_network import BorderNetwork
from vst_annotator.outlines.following import follow_slices
from vst_annotator.outlines.forces import Force, edges, towards
from vst_annotator.outlines.snake import Snake
from vst_annotator.outlines.threshold import ThresholdOutliner, ThresholdSettings, fill_holes
from vst_annotator.outlines.view import View

Key = TypeVar("Key")
METHODS = ("default", "paper", "plain")
LEAST_PIXELS = 12  # Fewer have no shape to refine.
# A refined outline is not known to be better than one that overlaps it this much, unless the image is crisp.
RIGHT_JACCARD = 0.8
CRISP = 0.12  # Of the contrast: how near to plain organ or plain lesion the pixels in dispute must be.
_SMOOTHING = Snake(pull=0, steps=(0.5,))
_FORCED = Snake(pull=0)  # With longer steps, as a user's own force may take it further.


@dataclass(frozen=True, eq=False)
class Outliner:
    """What `vst learn-outlines` learned."""

    rays: BorderNetwork
    blocks: BlockClassifier
    colour: bool


def refine_outline(
    case: Case,
    rough: Region,
    outliner: Outliner | None = None,
    *,
    follow: bool = True,
    method: str = "default",
    forces: Sequence[Force] = (),
    settings: ThresholdSettings | None = None,
) -> Region:
    """The object that `rough` roughly outlines. What the image gives no reason to change stays as drawn.

    An outline on one slice of a grey volume is followed through its neighbours, unless `follow` is false or
    the object is a learned one. `forces` are added to the snake's own.
    """
    _check(case.image, rough, outliner, method)
    filled = Region(rough.start, fill_holes(rough.voxels))
    if method == "default" and outliner is None and case.image.colour is None:
        parts = [
            _by_threshold(case, part, follow, forces, settings or ThresholdSettings())
            for part in islands(filled)
        ]
        return Region.union(*parts)
    return _slice_by_slice(filled, lambda part: _by_snake(case.image, part, outliner, method, forces))


def rough_objects(rough: Mapping[int, Region], grid: Grid) -> dict[tuple[int, int], Region]:
    """The objects of a mask, by their label and a number within it.

    A label is one object, unless it falls into separate ones, as a binary mask of a slide does. Outlines
    that lie over each other on different slices are one object, drawn with gaps.
    """
    objects: dict[tuple[int, int], Region] = {}
    for label, region in rough.items():
        parts = _stacked(islands(region))
        is_one = are_one_lesion(parts, grid)
        objects |= {(label, number): part for number, part in enumerate([region] if is_one else parts)}
    return objects


def _stacked(parts: Sequence[Region]) -> list[Region]:
    """Islands of one slice each are joined to the first that they lie over."""
    stacks: list[list[Region]] = []
    for part in parts:
        under = (stack for stack in stacks if any(_lies_over(part, other) for other in stack))
        if stack := next(under, None):
            stack.append(part)
        else:
            stacks.append([part])
    return [Region.union(*stack) for stack in stacks]


def _lies_over(first: Region, second: Region) -> bool:
    if len(first.voxels) > 1 or len(second.voxels) > 1 or first.start[0] == second.start[0]:
        return False
    return first.overlap(Region((first.start[0], *second.start[1:]), second.voxels)) > 0


def joined_by_label(objects: Mapping[tuple[int, int], Region]) -> dict[int, Region]:
    """The inverse of `rough_objects`."""
    parts = defaultdict(list)
    for (label, _), region in objects.items():
        parts[label].append(region)
    return {label: Region.union(*regions) for label, regions in parts.items()}


def refine_labels(case: Case, rough: Mapping[Key, Region], **options: Any) -> dict[Key, Region]:
    """Each region as one object. What two claim goes to the one that was drawn there, or to the first."""
    refined = {label: refine_outline(case, region, **options) for label, region in rough.items()}
    # Each label starts with what it was both drawn on and refined to, and then takes what no other owns.
    owned = {
        label: Region.of(region.voxels & rough[label].within(region.box), region.start)
        for label, region in refined.items()
    }
    for label, region in refined.items():
        taken = covered((theirs for other, theirs in owned.items() if other != label), region.box)
        rest = Region.of(region.voxels & ~taken, region.start)
        owned[label] = rest if rest.count else rough[label]
    return owned


def smooth_border(image: Image, region: Region, forces: Sequence[Force] = ()) -> Region:
    """The region after the snake has settled on its border, on each slice."""

    def settle(part: Region) -> Region:
        view = View.around(image, part, margin=0.5 if forces else 0.2)
        level = view.scaled(part.within(view.box)[0]) - 0.5
        return view.region(_settle(view, level, forces))

    return _slice_by_slice(region, settle)


def slice_parts(region: Region) -> Iterator[Region]:
    """The islands of each slice."""
    for index, plane in enumerate(region.voxels, region.start[0]):
        yield from islands(Region.of(plane[None], (index, *region.start[1:])))


def _check(image: Image, rough: Region, outliner: Outliner | None, method: str) -> None:
    if method not in METHODS:
        raise InputError(f'"{method}" is not a method of refining. The methods are: {", ".join(METHODS)}.')
    if not rough.count:
        raise InputError("The rough outline is empty.")
    if method == "paper" and outliner is None:
        raise InputError("The paper's method needs a pack from vst learn-outlines.")
    if outliner and outliner.colour != (image.colour is not None):
        kinds = ("grey", "colour")
        raise InputError(
            f"The pack learned from {kinds[outliner.colour]} images; this is {kinds[not outliner.colour]}."
        )


def _settle(view: View, level: np.ndarray, forces: Sequence[Force]) -> np.ndarray:
    """Run the snake from a border that is found already."""
    snake = _FORCED if forces else _SMOOTHING
    return snake.level(view, [towards(level), *forces], start=level)


def _slice_by_slice(region: Region, refine: Callable[[Region], Region]) -> Region:
    refined = []
    for part in slice_parts(region):
        result = refine(part) if part.count >= LEAST_PIXELS else part
        refined.append(result if result.count else part)
    return Region.union(*refined)


def _by_snake(
    image: Image, rough: Region, outliner: Outliner | None, method: str, forces: Sequence[Force]
) -> Region:
    view = View.around(image, rough)
    if outliner and method == "default":
        level = outliner.rays.level(view)
        if not (level > 0).any():
            return rough
        level = _settle(view, level, forces)
    elif outliner and method == "paper":
        level = Snake(pull=0.3).level(view, [Force(edges, 0.3), Force(outliner.blocks.field, 0.3), *forces])
    else:
        level = Snake(pull=0.3).level(view, [Force(edges), *forces])
    refined = view.region(level)
    right_as_drawn = method == "default" and not forces and jaccard(rough, refined) > RIGHT_JACCARD
    return rough if right_as_drawn else refined


def _by_threshold(
    case: Case, rough: Region, follow: bool, forces: Sequence[Force], settings: ThresholdSettings
) -> Region:
    outliner = ThresholdOutliner(case, rough, settings)
    intensities = outliner.intensities()
    found = outliner.outline(intensities) if intensities and outliner.stands_out(intensities) else None
    if not (intensities and found and found.count):
        return _slice_by_slice(rough, lambda part: _by_snake(case.image, part, None, "default", forces))

    in_dispute = outliner.organ & (rough.within(outliner.box) != found.within(outliner.box))
    likeness = outliner.likeness(intensities)[in_dispute]
    ambiguity = np.minimum(np.abs(likeness), np.abs(likeness - 1))  # From plain organ or plain lesion.
    crisp = likeness.size > 0.1 * rough.count and np.median(ambiguity) < CRISP
    right_as_drawn = jaccard(rough, found) > RIGHT_JACCARD and not crisp and not forces
    refined = rough if right_as_drawn else smooth_border(case.image, found, forces)
    if not (follow and outliner.flat):
        return refined

    further = [part for step in (-1, 1) for part in follow_slices(case, refined, step, intensities, settings)]
    return Region.union(refined, smooth_border(case.image, Region.union(*further), forces))
