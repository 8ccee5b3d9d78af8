"""`vst teach`."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from vst_annotator.cli import options, progress
from vst_annotator.cli.results import show_results
from vst_annotator.errors import InputError, OutputError
from vst_annotator.files import require_other_file

if TYPE_CHECKING:
    from vst_annotator.review.teaching import TermOutcome

COLUMNS = (
    "term",
    "outcome",
    "n",
    "figure",
    "constant",
    "old",
    "old_interval",
    "new",
    "new_interval",
    "reason",
)


@click.command
@options.paths("reports", "REPORTS...", "Reviewed reports, or folders of them.")
@click.option(
    "-o", "--output", type=options.PATH, required=True, metavar="PACK", help="The new pack's folder."
)
@options.pack()
@click.option(
    "--comparison",
    type=options.PATH,
    metavar="FILE.csv",
    help="Also write the comparison's figures to this file.",
)
def teach(reports: tuple[Path, ...], output: Path, pack: str, comparison: Path | None) -> None:
    """Improve a pack with readers' decisions, and compare old and new on the same unseen lesions."""
    from vst_annotator.io.tables.csv_files import write_csv
    from vst_annotator.packs.storage import load_pack, require_replaceable
    from vst_annotator.packs.training import write_pack
    from vst_annotator.review import teaching
    from vst_annotator.review.opinions import read_reports

    old = load_pack(pack)
    if output.resolve() == old.folder.resolve():
        raise OutputError(f"{output} is the old pack, which must not be replaced. Choose another folder.")
    if comparison and (
        comparison.suffix.lower() != ".csv" or comparison.resolve().is_relative_to(output.resolve())
    ):
        raise OutputError(f"{comparison} must be a .csv file outside the new pack.")
    if comparison:
        require_other_file(comparison, reports)
    require_replaceable(output)
    track = progress.track if sys.stderr.isatty() else progress.logged
    trained, lessons = teaching.teach(read_reports(reports), old, output.resolve().name, track)
    rows = [row for lesson in lessons for row in _rows(lesson)]
    if comparison:
        write_csv(comparison, COLUMNS, rows)
    show_results(COLUMNS, rows, None, as_csv=False, most_rows=None)
    if not trained:
        raise InputError("No term could be improved yet, so no pack was written. Review more cases.")
    write_pack(output, trained, teaching.inherited_files(old))
    print(f"Wrote the pack {output}. Use it with --pack, or choose it in the panel.")


def _rows(lesson: TermOutcome) -> Iterator[dict[str, str]]:
    row = dict.fromkeys(COLUMNS, "") | {"term": lesson.term, "outcome": "taught" if lesson.taught else "kept"}
    if not lesson.old or not lesson.new:
        yield row | {"reason": lesson.reason.removeprefix("Left out: ")}
        return
    for name in ("accuracy", "balanced_accuracy", "mae"):
        if (old := lesson.old.figures.get(name)) and (new := lesson.new.figures.get(name)):
            cells = {"n": str(lesson.new.count), "figure": name, "constant": f"{new.constant:.3f}"}
            for side, figure in (("old", old), ("new", new)):
                cells |= {
                    side: f"{figure.value:.3f}",
                    f"{side}_interval": f"{figure.low:.2f} to {figure.high:.2f}",
                }
            yield row | cells | {"reason": lesson.reason if name == "accuracy" else ""}
