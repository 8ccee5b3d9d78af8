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
@click.option(
    "-o",
    "--output",
    type=options.PATH,
    required=True,
    metavar="FILE.csv",
    help="The table to write, with a row per term.",
)
@click.option("--pack", metavar="PACK", help="Score this pack on other patients, and learn nothing.")
@click.option("--predictions", type=options.PATH, metavar="FILE.csv", help="Also write a row per lesion.")
@click.option("--plots", type=options.PATH, metavar="FILE.html", help="Also write ROC and calibration plots.")
@shared.with_options
def evaluate(
    output: Path,
    predictions: Path | None,
    plots: Path | None,
    sources: tuple[Path, ...],
    role: tuple[str, ...],
    no_split: bool,
    **given: Any,
) -> None:
    """Score terms by nested cross-validation, or a finished pack on other patients."""
    from vst_annotator import api
    from vst_annotator.cohort.training import recipe_for_pack
    from vst_annotator.packs.storage import load_pack

    taken = [path for path in (*sources, given["vocabulary"], given["keywords"]) if path]
    for path, suffix in ((output, ".csv"), (predictions, ".csv"), (plots, ".html")):
        if path and (path.suffix.lower() != suffix or path.is_dir()):
            raise InputError(f"{path} must be a {suffix} file.")
        if path:
            require_other_file(path, taken)
    if predictions and predictions.resolve() == output.resolve():
        raise InputError("The figures and the predictions each need a file of their own.")
    if given["pack"]:
        pack = load_pack(given["pack"])
        recipe = recipe_for_pack(pack, given["terms"], given["least_readers"], sources, given["columns"])
        shared.print_table(sources, recipe.terms, recipe.vocabulary, given["columns"])
    else:
        shared.print_table(sources, given["terms"], given["vocabulary"], given["columns"])
    figures = api.evaluate(sources, roles=role, split=not no_split, progress=track, **given)
    figures.write_csv(output)
    if predictions:
        figures.write_predictions(predictions)
    if plots:
        figures.write_plots(plots)
    shared.print_figures(figures.evaluations, figures.left_out, figures.method)
