"""The figures of a cross-validation, as the table that `vst evaluate` writes: a row per term."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import TYPE_CHECKING

from vst_annotator.arguments import checked
from vst_annotator.files import PathLike, write_bytes
from vst_annotator.io.tables.csv_files import write_csv
from vst_annotator.io.tables.data_frames import data_frame
from vst_annotator.io.tables.summary import TableSummary
from vst_annotator.learning.metrics import FIGURE_TITLES, Evaluation
from vst_annotator.packs.scoring import Scoring, prediction_table
from vst_annotator.words import counted

if TYPE_CHECKING:
    import pandas

_FIRST = ("term", "n", "accuracy", "majority_accuracy", "balanced_accuracy", "kappa")
_PARTS = {"": "value", "_low": "low", "_high": "high", "_constant": "constant"}
_MOST_SHOWN = 6


@dataclass(frozen=True, eq=False)
class Figures:
    """How well each term is learned, on lesions that the model had not seen.

    `evaluations[term].figures["accuracy"]` has a `value`, the `low` and `high` ends of its 95% interval,
    and the `constant` answer's figure. `left_out` says why a term or a value was not learned. `method`
    says how lesions were held out, and whether by patient. `table` says how a table was read.
    """

    evaluations: Mapping[str, Evaluation]
    left_out: Mapping[str, str]
    method: str = ""
    table: TableSummary | None = None
    scorings: Mapping[str, Scoring] = field(default_factory=dict)

    def to_frame(self) -> "pandas.DataFrame":
        """The table of `vst evaluate` as a DataFrame, with a row for each term."""
        return data_frame(_columns(), self._rows())

    @checked
    def write_csv(self, path: PathLike) -> None:
        """Write the table of `vst evaluate`. This needs no pandas."""
        write_csv(path, _columns(), self._rows())

    def predictions(self) -> "pandas.DataFrame":
        """A row for each lesion: its fold, and each term's label, answer and probabilities."""
        return data_frame(*prediction_table(self.scorings))

    @checked
    def write_predictions(self, path: PathLike) -> None:
        """Write the table of `predictions` as CSV."""
        write_csv(path, *prediction_table(self.scorings))

    @checked
    def write_plots(self, path: PathLike) -> None:
        """Write a page with the figures, and each term's confusion matrix, ROC curves and calibration."""
        from vst_annotator.packs.card import CardContent, render_figures  # It loads Matplotlib.

        write_bytes(path, render_figures(CardContent((), self.method, self.evaluations, self.left_out)))

    def __repr__(self) -> str:
        lines = [f"<Figures of {counted(len(self.evaluations), 'term')}, {len(self.left_out)} left out>"]
        for term, evaluation in islice(self.evaluations.items(), _MOST_SHOWN):
            accuracy = evaluation.figures["accuracy"]
            lines.append(
                f"  {term}: accuracy {accuracy.value:.2f} ({accuracy.low:.2f} to {accuracy.high:.2f}), "
                f"constant {accuracy.constant:.2f}, n = {evaluation.count}"
            )
        return "\n".join(lines + ["  ..."] * (len(self.evaluations) > _MOST_SHOWN))

    def _rows(self) -> Iterator[Mapping[str, object]]:
        """A term that was left out has its reason, and no figures."""
        for term, evaluation in self.evaluations.items():
            cells = {
                f"{name}{suffix}": round(getattr(figure, part), 4)
                for name, figure in evaluation.figures.items()
                for suffix, part in _PARTS.items()
            }
            counts = {"term": term, "n": evaluation.count, "patients": evaluation.patients}
            counts["positive_value"] = evaluation.positive_value
            yield counts | cells | {"majority_accuracy": cells["accuracy_constant"]}
        for term, reason in self.left_out.items():
            yield {"term": term, "n": 0, "left_out": reason}


def _columns() -> list[str]:
    columns = [*_FIRST, *FIGURE_TITLES, *(name + suffix for name in FIGURE_TITLES for suffix in _PARTS)]
    columns.remove("accuracy_constant")
    return [*dict.fromkeys(columns), "positive_value", "patients", "left_out"]
