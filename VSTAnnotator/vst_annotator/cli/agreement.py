"""`vst agreement`."""

import math
from dataclasses import asdict, fields
from pathlib import Path

import click

from vst_annotator.cli import options
from vst_annotator.cli.results import show_results
from vst_annotator.errors import InputError, OutputError
from vst_annotator.files import require_other_file


@click.command
@options.paths(
    "sources",
    "TABLE|REPORTS...",
    "Reviewed reports; or a table with a row per case and reader, with or without reports.",
)
@click.option("--terms", multiple=True, metavar="A,B", help="The terms to compare. Default: all.")
@options.ordinal
@options.vocabulary
@options.columns
@click.option(
    "--unnamed-readers",
    is_flag=True,
    help="Use this if a name such as reader 1 means different people in different cases.",
)
@click.option("--plot", type=options.PATH, metavar="FILE", help="Plot the agreement, as .png, .svg or .pdf.")
@click.option(
    "--disagreements",
    type=options.PATH,
    metavar="FILE.csv",
    help="List the lesions on which the readers disagree.",
)
@options.csv_file
@options.as_csv
def agreement(
    sources: tuple[Path, ...],
    terms: tuple[str, ...],
    ordinal: tuple[str, ...],
    vocabulary: Path | None,
    columns: tuple[str, ...],
    unnamed_readers: bool,
    plot: Path | None,
    disagreements: Path | None,
    output: Path | None,
    as_csv: bool,
) -> None:
    """Measure, for each term, how well readers agree with each other and with the model."""
    from vst_annotator.cohort.agreement import output as outputs
    from vst_annotator.cohort.agreement.ratings import read_ratings, tables_among
    from vst_annotator.cohort.agreement.statistics import Agreement, agreements
    from vst_annotator.cohort.training import names_of
    from vst_annotator.io.tables.csv_files import write_csv
    from vst_annotator.io.tables.summary import summarise_table
    from vst_annotator.packs.vocabulary_file import listed_values, read_vocabulary

    outputs_so_far = set()
    for path, allowed in ((output, (".csv",)), (disagreements, (".csv",)), (plot, outputs.PLOT_FORMATS)):
        if path is None:
            continue
        if path.suffix.lower() not in allowed or path.resolve() in outputs_so_far:
            raise OutputError(
                f"{path} must end in {' or '.join(allowed)}, and differ from the other outputs."
            )
        require_other_file(path, filter(None, (*sources, vocabulary)))
        outputs_so_far.add(path.resolve())
    listed = read_vocabulary(vocabulary) if vocabulary else {}
    ratings = read_ratings(sources, names_of(terms), names_of(ordinal), listed, columns)
    for table in tables_among(sources):  # Standard output may be a CSV.
        rated = {term.name: term for term in ratings}
        click.echo(
            summarise_table(table, listed_values(rated, rated), images=False, renaming=columns), err=True
        )
    found = [each for term, own in ratings.items() for each in agreements(term, own, not unnamed_readers)]
    if not found:
        raise InputError(
            "No lesion has decisions of two readers, or of a reader beside a proposal. "
            "Decisions entered in bulk do not count."
        )
    if plot:
        outputs.write_plot(plot, found)
    if disagreements:
        write_csv(disagreements, outputs.DISAGREEMENT_COLUMNS, outputs.disagreements(ratings))
    digits = 6 if output or as_csv else 2
    rows = [{name: _cell(cell, digits) for name, cell in asdict(each).items()} for each in found]
    show_results([field.name for field in fields(Agreement)], rows, output, as_csv, most_rows=None)


def _cell(cell: object, digits: int) -> str:
    if isinstance(cell, float):
        return f"{cell:.{digits}f}" if math.isfinite(cell) else ""
    return "" if cell is None else str(cell)
