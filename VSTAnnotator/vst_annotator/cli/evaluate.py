"""`vst evaluate`."""

from pathlib import Path
from typing import Any

import click

from vst_annotator.cli import options
from vst_annotator.cli import training as shared
from vst_annotator.cli.progress import track
from vst_annotator.errors import InputError
from vst_annotator.files import require_other_file


@click.command
@click.option("-o", "--output", type=options.PATH, required=True, metavar="FILE.csv", help="A row per term.")
@shared.with_options
def evaluate(
    output: Path, sources: tuple[Path, ...], role: tuple[str, ...], no_split: bool, **given: Any
) -> None:
    """Say how well the terms can be learned, by nested cross-validation grouped by patient."""
    from vst_annotator import api

    if output.suffix.lower() != ".csv" or output.is_dir():
        raise InputError(f"{output} must be a .csv file.")
    inputs = (*sources, given["vocabulary"], given["keywords"])
    require_other_file(output, filter(None, inputs))
    shared.print_table(sources, given["terms"], given["vocabulary"])
    figures = api.evaluate(sources, roles=role, split=not no_split, progress=track, **given)
    figures.write_csv(output)
    shared.print_figures(figures.evaluations, figures.left_out, figures.method)
