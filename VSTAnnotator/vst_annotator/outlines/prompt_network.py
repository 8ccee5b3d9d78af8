"""A lesion from a prompt, by a U-Net that sees it at a standard size.

An axis or a box gives that size. After a click it is sought in views of several widths, and the view is
then fitted to what was found.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import ndimage, special

from vst_annotator.case.geometry import Region
from vst_annotator.case.image import Image
from vst_annotator.case.islands import islands
from vst_annotator.learning.unet import unet_scores
from vst_annotator.outlines.crisp_edges import sharpened
from vst_annotator.outlines.prompt_view import WINDOW_HU, PromptView
from vst_annotator.outlines.prompts import AxisPrompt, BoxPrompt, Prompt
from vst_annotator.outlines.threshold import fill_holes

SEARCH_WIDTHS_MM = (250.0, 110.0, 48.0)
_WIDTH_BONUS = 0.012  # Of equally sure views the wider wins, as a tumour does over the necrosis in it.
_FIT_TOLERANCE = 0.1  # Between the width of a view and that of the one that fits what it shows.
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
    hu: np.ndarray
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

    @property
    def fits_its_view(self) -> bool:
        return (
            bool(self.lesion.any())
            and abs(self.fitted_view.width_mm / self.view.width_mm - 1) < _FIT_TOLERANCE
        )

    @property
    def contrast_hu(self) -> float:
        """Between the lesion and the tissue around it."""
        around = ndimage.binary_dilation(self.lesion, iterations=4) & ~ndimage.binary_dilation(self.lesion)
        around &= self.hu > WINDOW_HU[0] + 25
        return (
            float(abs(np.median(self.hu[self.lesion]) - np.median(self.hu[around])))
            if around.any()
            else np.inf
        )

    def region(self) -> Region:
        if not self.lesion.any():
            return Region.union()
        voxel_mm = self.view.steps * self.view.grid.spacing_mm
        crisp = replace(self, probabilities=sharpened(self.probabilities, self.lesion, self.hu, voxel_mm))
        with_border = ndimage.binary_dilation(crisp.lesion, iterations=2)
        # Gas or calcium in a lesion is part of it.
        holes = fill_holes(crisp.lesion) & ~crisp.lesion
        parts = islands(self.view.region(np.maximum(crisp.probabilities * with_border, holes)))
        return parts[0] if parts else Region.union()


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
        return Prediction(view, hu, probabilities / mirrors, prompt)

    def outline(self, prompt: Prompt) -> Prediction:
        if isinstance(prompt, AxisPrompt | BoxPrompt):
            return self.predict(PromptView.of(self.image.grid, prompt), prompt, mirrors=4)
        found = self._search(prompt)
        for _ in range(_MOST_REFITS):
            if not found.lesion.any():
                break
            found = self.predict(found.fitted_view, prompt)
            if found.fits_its_view:
                break
        return self.predict(found.fitted_view, prompt, mirrors=4) if found.lesion.any() else found

    def _search(self, point: Prompt) -> Prediction:
        """The view in which the network is surest."""
        grid = self.image.grid
        tried = [self.predict(PromptView(grid, point.indices(grid)[0], mm), point) for mm in SEARCH_WIDTHS_MM]
        return max(tried, key=lambda each: each.confidence + _WIDTH_BONUS * np.log(each.view.width_mm))
