"""Runs of one grey level on the largest slice, as IBSI defines them."""

from vst_annotator.features.family import Family, Feature, Values
from vst_annotator.features.radiomics.sizes import run_statistics
from vst_annotator.features.radiomics.stack import IN_PLANE, Stack
from vst_annotator.measure.largest_section import largest_section
from vst_annotator.measure.patch import Patch


def compute(patch: Patch) -> Values:
    columns = run_statistics(Stack([largest_section(patch).levels[None]], IN_PLANE))
    values = {name: column.item() for name, column in columns.items()}
    return values | {
        "short_emphasis": values["small_emphasis"],
        "long_emphasis": values["large_emphasis"],
        "length_non_uniformity": values["size_non_uniformity"],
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
