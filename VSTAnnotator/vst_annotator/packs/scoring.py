"""What a model said of lesions that it had not seen, and the table of that: a row per lesion."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from vst_annotator.learning.metrics import Evaluation, evaluate
from vst_annotator.learning.model import Predictions
from vst_annotator.learning.targets import Targets
from vst_annotator.packs.examples import Example

_DECIMALS = 4


@dataclass(frozen=True, eq=False)
class Scoring:
    """One term's labels and predictions, with a row for each of `lesions`."""

    lesions: Sequence[Example]
    targets: Targets
    said: Predictions
    scored: np.ndarray  # Which lesions count in the figures.
    folds: Sequence[str]

    def evaluation(self) -> Evaluation:
        return evaluate(self.targets[self.scored], self.said[self.scored])


def prediction_table(scorings: Mapping[str, Scoring]) -> tuple[list[str], list[dict[str, object]]]:
    """The columns, and the rows in the order of the source. An unlabelled term's cells are empty."""
    columns = ["case_id", "lesion_id", "line", "fold"]
    rows: dict[str, dict[str, object]] = {}
    for term, scoring in scorings.items():
        for lesion, fold, cells in zip(scoring.lesions, scoring.folds, _cells(term, scoring), strict=True):
            names = {"case_id": lesion.case_id, "lesion_id": lesion.lesion_id, "line": lesion.line or None}
            rows.setdefault(lesion.lesion, names | {"fold": fold}).update(cells)
        columns += next(_cells(term, scoring))
    return columns, sorted(
        rows.values(), key=lambda row: (row["line"] or 0, row["case_id"], row["lesion_id"])
    )


def _cells(term: str, scoring: Scoring) -> Iterator[dict[str, object]]:
    """An abstention has neither an answer nor probabilities."""
    said, values = scoring.said, scoring.targets.values
    truth, confidence = scoring.targets.consensus, said.confidence
    for row, answered in enumerate(said.answered):
        numbers = {"probability": confidence[row]}
        if said.scores is not None:
            numbers["score"] = said.scores[row]
        numbers |= {
            f"probability_{value}": chance
            for value, chance in zip(values, said.probabilities[row], strict=True)
        }
        yield {
            term: "|".join(compress(values, said.chosen[row] & answered)),
            f"{term}_label": "|".join(compress(values, truth[row])),
            f"{term}_scored": "yes" if scoring.scored[row] else "no",
            **{
                f"{term}_{name}": round(float(x), _DECIMALS) if answered else None
                for name, x in numbers.items()
            },
        }
