"""A family of IBSI's features is a list of sections, each measured on many regions of interest at once."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import numpy as np

from vst_annotator.errors import NotAssessable
from vst_annotator.features.family import Family, Feature, Result, in_order
from vst_annotator.features.radiomics.histograms import Columns
from vst_annotator.features.radiomics.roi import Roi, roi_of
from vst_annotator.features.settings import FeatureSettings
from vst_annotator.measure.patch import Patch

T = TypeVar("T")


@dataclass(frozen=True)
class Section:
    """Features that are measured together."""

    features: dict[str, Feature]  # By the column of `measure` that holds its values.
    measure: Callable[[Sequence[Roi]], Columns]
    require: Callable[[Roi], None] = lambda roi: None  # Raises NotAssessable for what it cannot measure.
    undefined: str = ""  # The reason for a NaN, if one can be given.
    reads_image: bool = True  # If not, it would be the same after a filter.


def by_name(features: Iterable[Feature]) -> dict[str, Feature]:
    return {feature.name: feature for feature in features}


def family_of(name: str, summary: str, sections: Sequence[Section], settings: FeatureSettings) -> Family:
    """The sections' features on the image, and then on each filtered image that the settings ask for."""
    features = [feature for section in sections for feature in section.features.values()]
    repeated = [section for section in sections if section.reads_image]
    filters = []
    if repeated and (settings.log_sigma or settings.wavelet):
        from vst_annotator.features.radiomics.filters import filters_of  # It loads SciPy.

        filters = filters_of(settings)
    features += [
        Feature(f"{each.name}_{feature.name}", f"{feature.meaning}, after {each.words}", feature.unit)
        for each in filters
        for section in repeated
        for feature in section.features.values()
    ]

    def compute_many(patches: Sequence[Patch]) -> list[list[Result]]:
        rows: list[list[Result]] = [[] for _ in patches]
        rois = [_attempt(partial(roi_of, settings=settings), patch) for patch in patches]
        for section in sections:
            _extend(rows, section, rois)
        for each in filters:
            filtered = [_attempt(each.apply, roi) for roi in rois]
            for section in repeated:
                _extend(rows, section, filtered)
        return rows

    return Family(
        name,
        summary,
        tuple(features),
        compute=lambda patch: in_order(features, compute_many([patch])[0]),
        compute_many=compute_many,
    )


def _attempt(step: Callable[[T], Roi], given: T | NotAssessable) -> Roi | NotAssessable:
    try:
        return given if isinstance(given, NotAssessable) else step(given)
    except NotAssessable as reason:
        return NotAssessable(str(reason))


def _extend(rows: list[list[Result]], section: Section, rois: Sequence[Roi | NotAssessable]) -> None:
    """Add the section's values, or the reason that there are none, to each region's row."""

    def checked(roi: Roi) -> Roi:
        section.require(roi)
        return roi

    usable, their_rows = [], []
    for row, roi in zip(rows, rois, strict=True):
        if isinstance(roi := _attempt(checked, roi), Roi):
            usable.append(roi)
            their_rows.append(row)
        else:
            row += [roi] * len(section.features)
    if not usable:
        return
    columns = section.measure(usable)
    table = np.array([columns[name] for name in section.features], float).T
    for row, values in zip(their_rows, table.tolist(), strict=True):
        if section.undefined and math.isnan(sum(values)):
            values = [NotAssessable(section.undefined) if math.isnan(value) else value for value in values]
        row += values
