"""From a rough outline to an exact one, on a slice or through a volume."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import ndimage

from vst_annotator.case.case import Case
from vst_annotator.case.geometry import Region
from vst_annotator.case.image import Image
from vst_annotator.case.islands import islands
from vst_annotator.case.matching import jaccard
from vst_annotator.errors import InputError
from vst_annotator.outlines.blocks import Blocks
from vst_annotator.outlines.contrast import Settings, Surroundings
from vst_annotator.outlines.following import followed
from vst_annotator.outlines.forces import Force, edges, towards
from vst_annotator.outlines.rays import Rays
from vst_annotator.outlines.snake import Snake
from vst_annotator.outlines.view import View

METHODS = ("default", "paper", "plain")
LEAST_PIXELS = 12  # Fewer have no shape to refine.
# A refined outline is not known to be better than one that overlaps it this much, unless the image is crisp.
RIGHT_JACCARD = 0.8
CRISP = 0.12  # Of the contrast: how near to plain organ or plain lesion the pixels in dispute must be.
_SMOOTHING = Snake(pull=0, steps=(0.5,))  # From a border that is found already.
_FORCED = Snake(pull=0)  # A user's own force may take it further.


@dataclass(frozen=True, eq=False)
class Outliner:
    """What `vst learn-outlines` learned."""

    rays: Rays
    blocks: Blocks
    colour: bool


def refine_outline(
    case: Case,
    rough: Region,
    outliner: Outliner | None = None,
    *,
    follow: bool = True,
    method: str = "default",
    forces: Sequence[Force] = (),
    settings: Settings | None = None,
) -> Region:
    """The object that `rough` roughly outlines. What the image gives no reason to change stays as drawn.

    An outline on one slice of a grey volume is followed through its neighbours, unless `follow` is false or
    the object is a learned one. `forces` are added to the snake's own.
    """
    _check(case.image, rough, outliner, method)
    filled = Region(rough.start, np.array([ndimage.binary_fill_holes(plane) for plane in rough.voxels]))
    if method == "default" and outliner is None and case.image.colour is None:
        parts = [_by_contrast(case, part, follow, forces, settings or Settings()) for part in islands(filled)]
        return Region.union(*parts)
    return _slice_by_slice(filled, lambda part: _by_snake(case.image, part, outliner, method, forces))


def refine_labels(case: Case, rough: Mapping[int, Region], **options: Any) -> dict[int, Region]:
    """Each label as one object. What two claim goes to the one that was drawn there, or to the first."""
    refined = {label: refine_outline(case, region, **options) for label, region in rough.items()}
    held = {label: Region.of(r.voxels & rough[label].within(r.box), r.start) for label, r in refined.items()}
    for label, region in refined.items():
        others = Region.union(*(one for key, one in held.items() if key != label and one.meets(region.box)))
        rest = Region.of(region.voxels & ~others.within(region.box), region.start)
        held[label] = rest if rest.count else rough[label]
    return held


def smoothed(image: Image, region: Region, forces: Sequence[Force] = ()) -> Region:
    """The region after the snake has settled on its border, on each slice."""

    def settle(part: Region) -> Region:
        view = View.around(image, part, margin=0.5 if forces else 0.2)
        level = view.scaled(part.within(view.box)[0]) - 0.5
        return view.region((_FORCED if forces else _SMOOTHING).level(view, [towards(level), *forces], level))

    return _slice_by_slice(region, settle)


def slice_parts(region: Region) -> Iterator[Region]:
    """The islands of each slice."""
    for index, plane in enumerate(region.voxels, region.start[0]):
        yield from islands(Region.of(plane[None], (index, *region.start[1:])))


def _check(image: Image, rough: Region, outliner: Outliner | None, method: str) -> None:
    if method not in METHODS:
        raise InputError(f'"{method}" is no method of refining. The methods are: {", ".join(METHODS)}.')
    if not rough.count:
        raise InputError("The rough outline is empty.")
    if method == "paper" and outliner is None:
        raise InputError("The paper's method needs a pack from vst learn-outlines.")
    if outliner and outliner.colour != (image.colour is not None):
        kinds = ("grey", "colour")
        raise InputError(
            f"The pack learned from {kinds[outliner.colour]} images; this is {kinds[not outliner.colour]}."
        )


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
        level = (_FORCED if forces else _SMOOTHING).level(view, [towards(level), *forces], level)
    elif outliner and method == "paper":
        level = Snake(pull=0.3).level(view, [Force(edges, 0.3), Force(outliner.blocks.field, 0.3), *forces])
    else:
        level = Snake(pull=0.3).level(view, [Force(edges), *forces])
    refined = view.region(level)
    right = method == "default" and not forces and jaccard(rough, refined) > RIGHT_JACCARD
    return rough if right else refined


def _by_contrast(
    case: Case, rough: Region, follow: bool, forces: Sequence[Force], settings: Settings
) -> Region:
    around = Surroundings(case, rough, settings)
    if not (tones := around.tones()) or not (found := around.lesion(tones)).count:
        return _slice_by_slice(rough, lambda part: _by_snake(case.image, part, None, "default", forces))
    disputed = around.likeness(tones)[(rough.within(around.box) != found.within(around.box)) & around.organ]
    crisp = disputed.size > 0.1 * rough.count and np.median(np.abs(np.abs(disputed - 0.5) - 0.5)) < CRISP
    right = jaccard(rough, found) > RIGHT_JACCARD and not crisp
    refined = rough if right and not forces else smoothed(case.image, found, forces)
    if not (follow and around.flat):
        return refined
    further = [part for step in (-1, 1) for part in followed(case, refined, step, tones, settings)]
    return Region.union(refined, smoothed(case.image, Region.union(*further), forces))
