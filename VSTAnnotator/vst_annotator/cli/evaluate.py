"""`vst evaluate`."""

from pathlib import Path
from typing import Any

import click

from vst_annotator.cli import options
from vst_annotator.cli import training as shared
from vst_annotator.cli.progress import track
from vst_annotator.errors import InputError


@click.command
@click.option("-o", "--output", type=options.PATH, required=True, metavar="FILE.csv", help="A row per term.")
@shared.with_options
def evaluate(output: Path, **given: Any) -> None:
    """Say how well the terms can be learned, by nested cross-validation grouped by patient."""
    from vst_annotator.packs.evaluation_table import write_evaluations
    from vst_annotator.packs.problems import pose, require_problems, unscored
    from vst_annotator.packs.training import cross_validate

    if output.suffix.lower() != ".csv" or output.is_dir():
        raise InputError(f"{output} must be a .csv file.")
    inputs = (*given["sources"], given["vocabulary"], given["keywords"])
    if output.resolve() in {path.resolve() for path in inputs if path}:
        raise InputError(f"{output} is an input. Choose another name for the figures.")
    examples, recipe = shared.gather(**given)
    problems, left_out = pose(examples, recipe)
    require_problems(problems, left_out)
    evaluations = cross_validate(problems, recipe, track)
    left_out |= unscored(problems)
    write_evaluations(output, evaluations, left_out)
    shared.print_figures(evaluations, left_out)
