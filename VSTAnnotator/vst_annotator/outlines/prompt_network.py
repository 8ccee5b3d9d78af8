"""A lesion from a prompt, by a U-Net that sees it at a standard size.

An axis or a box gives that size. After a click it is searched for, from a wide view to a narrow one, so
that a large tumour is not taken for the necrosis in it.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage, special

from vst_annotator.case.geometry import Region
from vst_annotator.case.image import Image
from vst_annotator.case.islands import islands
from vst_annotator.learning.unet import unet_scores
from vst_annotator.outlines.prompt_view import PromptView
from vst_annotator.outlines.prompts import AxisPrompt, BoxPrompt, Prompt

SEARCH_WIDTHS_MM = (250.0, 110.0, 48.0)
LEAST_WIDTH_SHARE = 0.2  # What is smaller in a view is left to the next one.
LEAST_SEARCH_CONFIDENCE = 0.75
_MOST_REFITS = 3
_MIRRORS = ((), (0, 1, 2), (1,), (0, 2))


@dataclass(frozen=True, eq=False)
class OutlinerWeights:
    volume: dict[str, np.ndarray]
    single_slice: dict[str, np.ndarray]


@dataclass(frozen=True, eq=False)
class Prediction:
    """The network's answer in one view."""

    view: PromptView
    probabilities: np.ndarray
    prompt: Prompt

    @cached_property
    def lesion(self) -> np.ndarray:
        """The island that the prompt means, in the view's voxels."""
        labels, count = ndimage.label(self.probabilities > 0.5)
        if count < 2:
            return labels > 0
        voxels = np.argwhere(labels)
        distances = np.linalg.norm((voxels - self.view.middle_of(self.prompt)) / self.view.shape, axis=1)
        nearness = np.bincount(labels[labels > 0], np.exp(-distances / 0.05))
        return labels == nearness.argmax()

    @property
    def confidence(self) -> float:
        """The Dice that the outline can expect, if the probabilities are right."""
        total = self.lesion.sum() + self.probabilities.sum()
        return float(2 * self.probabilities[self.lesion].sum() / total) if self.lesion.any() else 0.0

    @cached_property
    def fitted_view(self) -> PromptView:
        return self.view.fitted_to(self.lesion)

    def region(self) -> Region:
        if not self.lesion.any():
            return Region.of(self.lesion)
        with_border = ndimage.binary_dilation(self.lesion, iterations=2)
        parts = islands(self.view.region(self.probabilities * with_border))
        return parts[0] if parts else Region.union()


def outline_by_network(
    image: Image, prompt: Prompt, weights: OutlinerWeights
) -> tuple[Region, float, tuple[str, ...]]:
    found = NetworkOutliner(image, weights).outline(prompt)
    return found.region(), found.confidence, ()


class NetworkOutliner:
    def __init__(self, image: Image, weights: OutlinerWeights) -> None:
        self.image = image
        self.weights = weights.single_slice if image.grid.shape[0] == 1 else weights.volume

    def predict(self, view: PromptView, prompt: Prompt, mirrors: int = 1) -> Prediction:
        """The mean over this many mirror images."""
        hu = view.sample(self.image.voxels)
        probabilities = np.zeros(view.shape, np.float32)
        for mirrored in _MIRRORS[:mirrors]:
            scores = unet_scores(self.weights, view.network_inputs(hu, prompt, mirrored))
            probabilities += np.flip(special.expit(scores).reshape(view.shape), mirrored)
        return Prediction(view, probabilities / mirrors, prompt)

    def outline(self, prompt: Prompt) -> Prediction:
        if isinstance(prompt, AxisPrompt | BoxPrompt):
            return self.predict(PromptView.of(self.image.grid, prompt), prompt, mirrors=4)
        found = self._search(prompt)
        for _ in range(_MOST_REFITS):
            if not found.lesion.any():
                return found
            found = self.predict(found.fitted_view, prompt, mirrors=2)
            if found.lesion.any() and abs(np.log(found.fitted_view.width_mm / found.view.width_mm)) < 0.15:
                break
        return found

    def _search(self, point: Prompt) -> Prediction:
        grid = self.image.grid
        for width_mm in SEARCH_WIDTHS_MM:
            found = self.predict(PromptView(grid, point.indices(grid)[0], width_mm), point)
            if (
                found.confidence >= LEAST_SEARCH_CONFIDENCE
                and found.fitted_view.width_mm / 2 >= LEAST_WIDTH_SHARE * width_mm
            ):
                break
        return found
