"""`vst like`"""

from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click

from vst_annotator.cli import options
from vst_annotator.cli.results import show_results
from vst_annotator.errors import InputError

if TYPE_CHECKING:
    from vst_annotator.cohort.precedents import Precedent
    from vst_annotator.reports.report import Finding, Report


@click.command
@click.argument("report", type=options.PATH, help="The report that holds the lesion.")
@click.option(
    "--store", type=options.PATH, required=True, metavar="DIR", help="A store, or a folder of reports."
)
@click.option("--lesion", default="1", help="The lesion's ID, or its number in the report.")
@click.option(
    "--by",
    type=click.Choice(["features", "terms", "both"]),
    default="both",
    help="What the lesions are compared by.",
)
@click.option("--count", type=click.IntRange(1), default=5, help="How many lesions to list.")
@click.option("--reviewed", is_flag=True, help="List only lesions that a reader has read.")
@click.option("--image", type=options.PATH, help="The report's image, to compute features that it lacks.")
@options.pixel_mm
@options.series
@options.csv_file
@options.as_csv
def like(
    report: Path,
    store: Path,
    lesion: str,
    by: Literal["features", "terms", "both"],
    count: int,
    reviewed: bool,
    image: Path | None,
    pixel_mm: float | None,
    series: str | None,
    output: Path | None,
    as_csv: bool,
) -> None:
    """List the most similar lesions of other patients, with what their readers said."""
    from vst_annotator.cohort.precedents import lesions_like, read_precedents
    from vst_annotator.reports.formats import read_report

    opened = read_report(report)
    finding = _find(opened, lesion)
    features = _features(opened, finding, image, pixel_mm, series) if image else None
    if by != "terms" and not (features or finding.features):
        click.echo(
            "The report holds no features yet, so size and mean HU stand in. --image gives all.", err=True
        )
    earlier = read_precedents([store])
    found = lesions_like(
        opened, finding, earlier, by=by, count=count, features=features, reviewed_only=reviewed
    )
    columns: tuple[str, ...] = (
        "case_id",
        "lesion_id",
        "distance",
        "long_axis_mm",
        "readers",
        "readers_said",
        "only_proposed",
    )
    is_brief = not (output or as_csv)
    rows = [dict(zip(columns, _cells(one, opened, is_brief), strict=True)) for one in found]
    if is_brief:  # The terminal has room for one list of terms.
        columns = columns[:-1] if any(one.lesion.said for one in found) else (*columns[:4], columns[-1])
    show_results(columns, rows, output, as_csv, most_rows=None)


def _find(report: "Report", wanted: str) -> "Finding":
    for number, finding in enumerate(report.lesions, 1):
        if wanted in (finding.id, str(number)):
            return finding
    known = ", ".join(finding.id for finding in report.lesions) or "none"
    raise InputError(f"The report has no lesion {wanted!r}. Its lesions are: {known}.")


def _features(
    report: "Report", finding: "Finding", path: Path, pixel_mm: float | None, series: str | None
) -> dict[str, float]:
    from vst_annotator.case.case import Case, Lesion
    from vst_annotator.features.extraction import extract_features
    from vst_annotator.io.cases import read_image

    image = read_image(path, series=series, pixel_mm=pixel_mm)
    if not report.describes(image.grid):
        raise InputError(f"{path} is not the image of this report: its size or position differs.")
    lesion = Lesion(finding.id, finding.outline.region())
    return extract_features(Case(report.case_id, image, (lesion,)), lesion).values


def _cells(precedent: "Precedent", report: "Report", is_brief: bool) -> tuple[str, ...]:
    lesion = precedent.lesion
    size = lesion.features.get("long_axis_mm")
    plain = {(term.name, (term.normal,)) for term in report.terms.values() if is_brief}
    said, proposed = (
        "; ".join(
            f"{term}: {'|'.join(values)}" for term, values in answers.items() if (term, values) not in plain
        )
        for answers in (lesion.said, lesion.proposed)
    )
    place = (
        precedent.report.case_id,
        lesion.id,
        f"{precedent.distance:.3f}",
        "" if size is None else f"{size:.1f}",
    )
    return *place, ", ".join(lesion.readers), said, proposed
