"""Runs of one grey level on the largest slice, as IBSI defines them."""

import numpy as np

from vst_annotator.features.family import Family, Feature, Values
from vst_annotator.measure.largest_section import largest_section
from vst_annotator.measure.lattice import flat_offsets, neighbour_steps
from vst_annotator.measure.morphology import padded
from vst_annotator.measure.patch import Patch


def compute(patch: Patch) -> Values:
    image = padded(largest_section(patch).levels)
    flat = image.ravel()
    # Every n-th pixel of the flat array follows one direction, and the border of zeros ends each line.
    lines = [
        np.pad(flat, (0, -flat.size % offset)).reshape(-1, offset).T.ravel()
        for offset in flat_offsets(image, neighbour_steps(2))
    ]
    path = np.concatenate(lines)
    starts = np.flatnonzero(np.diff(path, prepend=0))
    levels, lengths = path[starts].astype(int), np.diff(starts, append=path.size)
    levels, lengths = levels[levels > 0], lengths[levels > 0]
    return {
        "short_emphasis": np.mean(1 / lengths**2),
        "long_emphasis": np.mean(lengths**2),
        "low_level_emphasis": np.mean(1 / levels**2),
        "high_level_emphasis": np.mean(levels**2),
        "level_non_uniformity": np.sum(np.bincount(levels) ** 2) / levels.size,
        "length_non_uniformity": np.sum(np.bincount(lengths) ** 2) / lengths.size,
        "percentage": lengths.size / lengths.sum(),
    }


FAMILY = Family(
    "runs",
    "Runs of one of 32 grey levels on the largest slice, merged over 4 directions (IBSI).",
    (
        Feature("short_emphasis", "Fineness of the texture (short runs emphasis)"),
        Feature("long_emphasis", "Coarseness of the texture (long runs emphasis)"),
        Feature("low_level_emphasis", "Weight of dark runs"),
        Feature("high_level_emphasis", "Weight of bright runs"),
        Feature("level_non_uniformity", "Concentration of the runs on few grey levels"),
        Feature("length_non_uniformity", "Concentration of the runs on few lengths"),
        Feature("percentage", "Runs per pixel"),
    ),
    compute,
)
