"""Agreement on a term: among all readers, between two, and with the model. Intervals resample patients."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, permutations

import numpy as np
from scipy import sparse

from vst_annotator.cohort.agreement.ratings import Rating, Values
from vst_annotator.learning.metrics import least_perfect_kappa
from vst_annotator.packs.vocabulary import Scale, Term

RESAMPLES = 1000
_RESAMPLES_AT_ONCE = 50  # Bounds the memory.
ALL_READERS, MODEL = "all readers", "model"
RatingPair = tuple[Rating, Values, float]  # A rating, what another said of the same, and the pair's weight.


@dataclass(frozen=True)
class Agreement:
    """`value` is 0 for chance and 1 for full agreement; NaN if everybody always gave the same answer."""

    term: str
    first: str
    second: str
    measure: str
    n: int  # Lesions.
    value: float
    low: float
    high: float
    observed: float  # The share of identical answers, and beside it that which chance gives.
    by_chance: float
    blind: float  # The share of the ratings that were made without sight of the proposal.
    answered: float | None = None  # By the model; its abstentions are left out of the other figures.


def agreements(term: Term, ratings: Sequence[Rating], named_readers: bool = True) -> Iterator[Agreement]:
    """Without `named_readers` a name is only a slot within a case, so no figure is given for one name."""
    groups = [group for group in by_lesion(ratings) if len(group) > 1]
    if pooled := [(a, b.values, 1 / (len(group) - 1)) for group in groups for a, b in permutations(group, 2)]:
        yield _agreement(term, ALL_READERS, ALL_READERS, pooled, alpha=True)
    between: dict[tuple[str, str], list[RatingPair]] = defaultdict(list)
    for a, b in (pair for group in groups for pair in combinations(group, 2) if named_readers):
        between[a.reader, b.reader].append((a, b.values, 1))
    for (first, second), comparisons in sorted(between.items()):
        yield _agreement(term, first, second, comparisons)
    asked = [rating for rating in ratings if rating.proposed is not None]
    readers = sorted({rating.reader for rating in asked})
    subsets = [(name, [r for r in asked if r.reader == name]) for name in readers if named_readers]
    for name, own in subsets if len(subsets) == 1 else [(ALL_READERS, asked), *subsets]:
        if answered := [(rating, rating.proposed, 1.0) for rating in own if rating.proposed]:
            yield _agreement(term, name, MODEL, answered, answered=len(answered) / len(own))


def by_lesion(ratings: Sequence[Rating]) -> list[list[Rating]]:
    groups = defaultdict(list)
    for rating in sorted(ratings, key=lambda rating: (rating.case_id, rating.lesion_id, rating.reader)):
        groups[rating.case_id, rating.lesion_id].append(rating)
    return list(groups.values())


def position(term: Term, values: Values) -> float:
    """Of a grade or a number on its scale."""
    return float(values[0]) if term.scale is Scale.NUMBER else term.value_names.index(values[0])


def _agreement(
    term: Term,
    first: str,
    second: str,
    comparisons: Sequence[RatingPair],
    *,
    alpha: bool = False,
    answered: float | None = None,
) -> Agreement:
    table = _CrossTable(term, comparisons)
    value = table.statistic(np.ones((1, table.patients)), alpha)[0]
    low, high = _bootstrap_interval(table, alpha)
    graded = term.scale in (Scale.ORDINAL, Scale.NUMBER)
    measure = f"alpha ({term.scale})" if alpha else "weighted kappa" if graded else "kappa"
    lesions = len({(rating.case_id, rating.lesion_id) for rating, _, _ in comparisons})
    blind = float(np.mean([rating.blind for rating, _, _ in comparisons]))
    observed, by_chance = table.identical()
    if np.isclose(low, 1):  # Resampling finds no doubt where all agree.
        low = least_perfect_kappa(table.patients, by_chance)
    return Agreement(
        term.name, first, second, measure, lesions, value, low, high, observed, by_chance, blind, answered
    )


def _bootstrap_interval(table: "_CrossTable", alpha: bool) -> tuple[float, float]:
    """The 95% percentile interval, from drawing patients with replacement."""
    rng, patients = np.random.default_rng(0), table.patients
    batches = []
    for _ in range(RESAMPLES // _RESAMPLES_AT_ONCE):
        times_drawn = rng.multinomial(patients, [1 / patients] * patients, _RESAMPLES_AT_ONCE)
        batches.append(table.statistic(times_drawn, alpha))
    samples = np.concatenate(batches)
    samples = samples[np.isfinite(samples)]
    if not samples.size or patients < 2:
        return np.nan, np.nan
    low, high = np.percentile(samples, (2.5, 97.5))
    return low, high


class _CrossTable:
    """Each patient's counts in the cells of the two raters' cross table that occur."""

    def __init__(self, term: Term, comparisons: Sequence[RatingPair]) -> None:
        self.scale = term.scale
        said = {values for rating, other, _ in comparisons for values in (rating.values, other)}
        graded = term.scale in (Scale.ORDINAL, Scale.NUMBER)
        self.answers = sorted(said, key=lambda values: position(term, values)) if graded else sorted(said)
        self.positions = np.array([position(term, values) for values in self.answers if graded], float)
        index = {values: number for number, values in enumerate(self.answers)}
        pairs = [(index[rating.values], index[other]) for rating, other, _ in comparisons]
        cells, cell = np.unique(pairs, axis=0, return_inverse=True)
        names, patient = np.unique([rating.patient for rating, _, _ in comparisons], return_inverse=True)
        self.patients, self.cells = len(names), cells.T
        self.counts = sparse.csr_array(([weight for *_, weight in comparisons], (patient, cell.ravel())))

    def statistic(self, weights: np.ndarray, alpha: bool) -> np.ndarray:
        """Cohen's kappa or Krippendorff's alpha, for each row of weights on the patients.

        With n comparisons, the summed distance D within them, and the summed distance E between all n × n
        crossings of their two sides: kappa = 1 − n D / E, and alpha = 1 − (n − 1) D / E.
        """
        counts, first, second = self._margins(weights)
        if self.positions.size:
            observed, expected = self._squared_distances(counts, first, second, alpha)
        else:
            observed, expected = self._jaccard_distances(counts, first, second)
        comparisons = counts.sum(axis=1) - (1 if alpha else 0)
        return 1 - comparisons * observed / np.where(expected > 1e-9, expected, np.nan)

    def _squared_distances(
        self, counts: np.ndarray, first: np.ndarray, second: np.ndarray, alpha: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """D and E for grades or numbers."""
        total, (rows, columns) = counts.sum(axis=1), self.cells
        if alpha and self.scale is Scale.ORDINAL:
            # Krippendorff's ordinal distance is the difference of mid-ranks.
            positions = first.cumsum(axis=1) - first / 2
        else:
            positions = np.broadcast_to(self.positions, first.shape)
        # Centred on the first side's mean, the cross term of Σ Σ (a − b)² vanishes.
        centred = positions - ((first * positions).sum(axis=1) / total)[:, None]
        observed = (counts * (centred[:, rows] - centred[:, columns]) ** 2).sum(axis=1)
        expected = total * ((first + second) * centred**2).sum(axis=1)
        return observed, expected

    def _jaccard_distances(
        self, counts: np.ndarray, first: np.ndarray, second: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """D and E for sets of values. For single values the distance is 0 or 1."""
        sets = list(map(set, self.answers))
        distances = np.array([[1 - len(a & b) / len(a | b) for b in sets] for a in sets])
        rows, columns = self.cells
        observed = counts @ distances[rows, columns]
        expected = ((first @ distances) * second).sum(axis=1)
        return observed, expected

    def identical(self) -> tuple[float, float]:
        """The share of identical answers, and the share that chance gives."""
        counts, first, second = (each[0] for each in self._margins(np.ones((1, self.patients))))
        total, on_diagonal = counts.sum(), self.cells[0] == self.cells[1]
        return counts[on_diagonal].sum() / total, first @ second / total**2

    def _margins(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The weighted count of each cell, and of each answer on the first and on the second side."""
        counts, one_hot = weights @ self.counts, sparse.eye_array(len(self.answers), format="csr")
        return counts, counts @ one_hot[self.cells[0]], counts @ one_hot[self.cells[1]]
