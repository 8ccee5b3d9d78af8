"""What becomes of the network's answer to a prompt: an outline, an outline with doubts, or a refusal."""

from dataclasses import dataclass, replace

import numpy as np

from vst_annotator.case.case import Lesion
from vst_annotator.case.geometry import Region, box_between
from vst_annotator.case.image import Image
from vst_annotator.errors import NoLesionError
from vst_annotator.outlines.prompt_fit import distance_mm, misfits
from vst_annotator.outlines.prompt_network import NetworkOutliner, OutlinerWeights, Prediction
from vst_annotator.outlines.prompts import AxisPrompt, BoxPrompt, PointPrompt, Prompt
from vst_annotator.outlines.threshold import LEAST_CONTRAST_HU

AIR_BELOW_HU = -400
_AIR_REACH = np.array([0, 8, 8])  # In voxels. A bubble of gas in a lesion is smaller.
LEAST_CONFIDENCE = 0.55  # A click that gives less is refused.
SURE_CONFIDENCE = 0.7
MOST_MISS_MM = 5.0  # What lies farther from a click is something else.

UNSURE = "The network is unsure where this lesion ends, or whether it is one."
GUESSED = "No edge is visible along the axis, so the outline is a guess from its length."
NOTHING_STANDS_OUT = {
    "point": "Nothing stands out at the point. If there is a lesion, draw its long axis.",
    "axis": "Nothing stands out along the axis. Draw it across the lesion, from edge to edge.",
    "box": "Nothing in the box stands out. Draw the box closer around the lesion, or give its long axis.",
}


@dataclass(frozen=True, eq=False)
class PromptedOutline:
    """A lesion's `region`, on the grid of its case's image, and the `doubts` that a reader should see."""

    region: Region
    prompt: Prompt
    doubts: tuple[str, ...]  # A sentence each, as when the outline does not fill its prompt.
    confidence: float | None = None  # From 0 to 1, where a network drew it.

    def lesion(self, name: str = "") -> Lesion:
        lesion = Lesion.of(self.region, name or self.prompt.kind.capitalize())
        axis_mm = self.prompt.positions_mm if isinstance(self.prompt, AxisPrompt) else ()
        return replace(lesion, automatic=True, doubts=self.doubts, axis_mm=axis_mm)


def outline_by_network(image: Image, prompt: Prompt, weights: OutlinerWeights) -> PromptedOutline:
    """The outline from a box stays within it, so a box on one slice gives an outline on that slice."""
    box = prompt.voxels(image.grid) if isinstance(prompt, BoxPrompt) else None
    _require_tissue(image, prompt)
    is_one_slice = box is not None and len(box.voxels) == 1
    first_slice = box.start[0] if box and is_one_slice else 0
    outliner = NetworkOutliner(_slice(image, first_slice) if is_one_slice else image, weights)

    found = outliner.outline(prompt)
    region = found.region()
    region = Region.of(region.voxels, np.add(region.start, (first_slice, 0, 0)))
    if box:
        region = Region.of(region.within(box.box), box.start)
    is_click = isinstance(prompt, PointPrompt)
    if not region.count or (is_click and distance_mm(region, prompt, image.grid) > MOST_MISS_MM):
        raise NoLesionError(NOTHING_STANDS_OUT[prompt.kind])
    doubts = _doubts_of_click(found) if is_click else _doubts_of_drawing(found, outliner)
    return PromptedOutline(region, prompt, (*misfits(region, prompt, image.grid), *doubts), found.confidence)


def _doubts_of_click(found: Prediction) -> tuple[str, ...]:
    if found.confidence >= SURE_CONFIDENCE:
        return ()
    if found.confidence < LEAST_CONFIDENCE or found.contrast_hu < LEAST_CONTRAST_HU:
        raise NoLesionError(NOTHING_STANDS_OUT["point"])
    return (UNSURE,)


def _doubts_of_drawing(found: Prediction, outliner: NetworkOutliner) -> tuple[str, ...]:
    """The network trusts an axis or a box, and outlines something even where there is nothing to see."""
    if found.contrast_hu >= LEAST_CONTRAST_HU:
        return () if found.confidence >= SURE_CONFIDENCE else (UNSURE,)
    # A mixed or rimmed lesion may measure the same as its surroundings. A click finds it all the same.
    view = found.view
    clicked = outliner.predict(view, PointPrompt(view.grid.to_world(view.centre)))
    if clicked.confidence >= SURE_CONFIDENCE:
        return ()
    if isinstance(found.prompt, BoxPrompt):
        raise NoLesionError(NOTHING_STANDS_OUT["box"])
    return (GUESSED,)


def _require_tissue(image: Image, prompt: Prompt) -> None:
    """The network cannot tell air from fat, and a lesion may be of fat."""
    middle = np.rint(prompt.indices(image.grid).mean(axis=0)).astype(int)
    middle = middle.clip(0, np.subtract(image.grid.shape, 1))
    around = image.voxels[box_between(np.maximum(middle - _AIR_REACH, 0), middle + _AIR_REACH + 1)]
    if not (around > AIR_BELOW_HU).any():
        raise NoLesionError(f"The {prompt.kind} lies in air or lung.")


def _slice(image: Image, index: int) -> Image:
    box = box_between((index, 0, 0), (index + 1, *image.grid.shape[1:]))
    return Image(image.voxels[box], image.grid.cropped(box))
