"""The table that `vst evaluate` writes: a row per term."""

from collections.abc import Mapping

from vst_annotator.files import PathLike
from vst_annotator.io.tables.csv_files import write_csv
from vst_annotator.learning.metrics import FIGURE_TITLES, Evaluation

_FIRST = ("term", "n", "accuracy", "majority_accuracy", "balanced_accuracy", "kappa")
_PARTS = {"": "value", "_low": "low", "_high": "high", "_constant": "constant"}


def write_evaluations(
    path: PathLike, evaluations: Mapping[str, Evaluation], left_out: Mapping[str, str]
) -> None:
    """A term that was left out has its reason, and no figures."""
    rows: list[dict[str, object]] = []
    for term, evaluation in evaluations.items():
        cells = {
            f"{name}{suffix}": round(getattr(figure, part), 4)
            for name, figure in evaluation.figures.items()
            for suffix, part in _PARTS.items()
        }
        counts = {"term": term, "n": evaluation.count, "patients": evaluation.patients}
        rows.append(counts | cells | {"majority_accuracy": cells["accuracy_constant"]})
    rows += [{"term": term, "n": 0, "left_out": reason} for term, reason in left_out.items()]
    columns = [*_FIRST, *FIGURE_TITLES, *(name + suffix for name in FIGURE_TITLES for suffix in _PARTS)]
    columns.remove("accuracy_constant")
    write_csv(path, [*dict.fromkeys(columns), "patients", "left_out"], rows)
