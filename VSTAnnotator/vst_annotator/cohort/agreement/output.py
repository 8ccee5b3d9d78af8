"""The disagreements to settle, and the plot of agreement."""

import math
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path

from vst_annotator.cohort.agreement.ratings import Ratings
from vst_annotator.cohort.agreement.statistics import ALL_READERS, MODEL, Agreement, by_lesion, position
from vst_annotator.files import atomic_path
from vst_annotator.packs.vocabulary import Scale

DISAGREEMENT_COLUMNS = ("term", "case_id", "lesion_id", "spread", "readers", "model")
PLOT_FORMATS = (".png", ".svg", ".pdf")


def disagreements(ratings: Ratings) -> Iterator[dict[str, object]]:
    """Lesions on which readers differ, or a sole reader and the model; per term, the widest spread first."""
    for term, own in ratings.items():
        rows = []
        for group in by_lesion(own):
            proposed = next((rating.proposed for rating in group if rating.proposed), ())
            said = {rating.values for rating in group} | (
                {proposed} if proposed and len(group) == 1 else set()
            )
            if len(said) == 1:
                continue
            graded = term.scale in (Scale.ORDINAL, Scale.NUMBER)
            places = [position(term, values) for values in said] if graded else range(len(said))
            readers = "; ".join(f"{rating.reader}: {'|'.join(rating.values)}" for rating in group)
            spread = round(max(places) - min(places), 6)
            rows.append(
                (term.name, group[0].case_id, group[0].lesion_id, spread, readers, "|".join(proposed))
            )
        for row in sorted(rows, key=lambda row: -row[3]):
            yield dict(zip(DISAGREEMENT_COLUMNS, row, strict=True))


def write_plot(path: Path, found: Sequence[Agreement]) -> None:
    """A row per term: readers among themselves and against the model with intervals, and single readers."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    found = [each for each in found if math.isfinite(each.value)]
    terms = list(dict.fromkeys(each.term for each in found))
    with rc_context({"text.parse_math": False, "font.size": 9}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")
        figure = Figure((7, 1.3 + 0.45 * len(terms)), layout="constrained")
        axes = figure.subplots()
        for title, with_model, colour in (("Readers", False, "#1f5fa8"), ("Model", True, "#c2571a")):
            own = [each for each in found if (each.second == MODEL) == with_model]
            pooled = {each.term: each for each in reversed(own)}.values()  # The pooled figure comes first.
            single = [each for each in own if each not in pooled and each.first != ALL_READERS]
            shift = 0.16 if with_model else -0.16
            if pooled:
                rows = [terms.index(each.term) + shift for each in pooled]
                axes.hlines(rows, [each.low for each in pooled], [each.high for each in pooled], colour)
                label = f"{title} against readers ({'kappa' if with_model else 'alpha'})"
                axes.plot([each.value for each in pooled], rows, "o", color=colour, label=label)
            if single:
                rows = [terms.index(each.term) + shift for each in single]
                label = "Model against one reader" if with_model else "Two readers (kappa)"
                axes.plot([each.value for each in single], rows, "|", color=colour, alpha=0.5, label=label)
        axes.axvline(0, color="grey", linewidth=0.8)
        axes.set_yticks(range(len(terms)), [name[:40] for name in terms])
        axes.set(ylim=(max(len(terms), 1) - 0.5, -0.5), xlabel="Agreement, with 95% interval (0 is chance)")
        axes.set_xlim(right=1.03)
        axes.grid(axis="x", alpha=0.3)
        if found:
            figure.legend(loc="outside upper center", ncols=2, frameon=False)
        with atomic_path(path) as temporary:
            figure.savefig(temporary, dpi=150)
