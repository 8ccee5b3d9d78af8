"""IBSI's reference values, and ours beside them. Run this file with DATA to count those that match."""

import csv
import sys
from decimal import Decimal
from pathlib import Path

import pytest

from vst_annotator.features.extraction import extract_features
from vst_annotator.features.settings import AGGREGATIONS, FeatureSettings
from vst_annotator.io.cases import read_case

CONFIGURATIONS = {
    "digital phantom": {"bin_width": 1},
    "configuration A": {"range": (-500, 400), "bin_width": 25},
    "configuration B": {"resample": 2, "range": (-500, 400), "bins": 32},
    "configuration C": {"resample": 2, "range": (-1000, 400), "bin_width": 25, "ivh_bin_width": 2.5},
    "configuration D": {"resample": 2, "outliers": 3, "bins": 32},
    "configuration E": {
        "resample": 2,
        "interpolation": "cubic",
        "range": (-1000, 400),
        "outliers": 3,
        "bins": 32,
        "ivh_bins": 1000,
    },
}
# How our names and IBSI's tags begin. Within each group, both list the features in the same order.
_GROUPS = {"morph": "morph", "loc": "loc", "stat": "stat", "ih": "ih", "ivh": "ivh"}
_MATRICES = {"glcm": "cm", "glrlm": "rlm", "glszm": "szm", "gldzm": "dzm", "ngtdm": "ngt", "ngldm": "ngl"}


def reference_rows(data):
    """Less the diagnostics, which are no features."""
    with (data / "ibsi" / "reference_values.csv").open(encoding="utf-8") as file:
        return [row for row in csv.DictReader(file) if not row["family"].startswith("Diagnostics")]


def expected(row):
    """A tolerance of 0 means equal at the printed precision, which is three digits."""
    printed = Decimal(row["reference_value"])
    last_digit = max(printed.as_tuple().exponent, printed.adjusted() - 2)
    return pytest.approx(float(printed), abs=float(row["tolerance"] or 0) or 0.5001 * 10**last_digit)


def compared(data, dataset):
    """The tag, our value and the expected one, for each reference value of a phantom or configuration."""
    folder = data / "ibsi" / ("digital_phantom" if dataset == "digital phantom" else "ct_phantom")
    case = read_case(folder / "image.nii.gz", [folder / "mask.nii.gz"], split=False)
    rows = [row for row in reference_rows(data) if row["dataset"] == dataset]
    aggregations = [each for each in AGGREGATIONS if _rows_of(rows, "cm", _ending(each, "cm"))]
    for aggregation in aggregations:
        is_first = aggregation == aggregations[0]
        settings = FeatureSettings(**CONFIGURATIONS[dataset], aggregation=aggregation, moran_geary=is_first)
        features = extract_features(case, case.lesions[0], ["ibsi"], settings)
        for ours, theirs in (_GROUPS | _MATRICES if is_first else _MATRICES).items():
            ending = _ending(aggregation, theirs) if ours in _MATRICES else ""
            if theirs not in ("cm", "rlm") and not settings.merges_directions:
                continue  # It has no directions, so its values would count twice.
            names = [name for name in features.names("ibsi") if name.startswith(f"ibsi_{ours}_")]
            for name, row in zip(names, _rows_of(rows, theirs, ending), strict=True):
                if row["reference_value"]:
                    yield row["tag"], features.values[name], expected(row)


def _ending(aggregation, matrix):
    dimensions, directions = aggregation.upper().replace(".", "_").split("-")
    if matrix not in ("cm", "rlm"):
        return f"_{dimensions}"
    return f"_{dimensions}_{'comb' if directions == 'MERGED' else 'avg'}"


def _rows_of(rows, start, ending):
    return [row for row in rows if row["tag"].startswith(f"{start}_") and row["tag"].endswith(ending)]


if __name__ == "__main__":
    for dataset in CONFIGURATIONS:
        found = list(compared(Path(sys.argv[1]), dataset))
        wrong = [f"{tag} is {value:.4g}, not {right}" for tag, value, right in found if value != right]
        print(f"{dataset}: {len(found) - len(wrong)} of {len(found)} match", *wrong, sep="\n  ")
