"""`vst learn-outlines`"""

from pathlib import Path

import click

from vst_annotator.cli import options
from vst_annotator.cli import training as shared
from vst_annotator.cli.progress import track


@click.command
@click.argument("table", type=options.PATH, help="A CSV or .xlsx with case_id, image and mask.")
@click.option("-o", "--output", type=options.PATH, required=True, metavar="PACK", help="The folder to write.")
@click.option(
    "--class",
    "classes",
    multiple=True,
    metavar="VALUE=NAME",
    help="The name of a label value, such as 2=sclerosed.",
)
@options.vocabulary
@options.columns
@click.option("--steps", type=click.IntRange(1), help="How long to train. Default: by the number of objects.")
@options.seed
def learn_outlines(
    table: Path,
    output: Path,
    classes: tuple[str, ...],
    vocabulary: Path | None,
    columns: tuple[str, ...],
    steps: int | None,
    seed: int,
) -> None:
    """Learn to refine outlines, and to tell classes of object, from images with exact masks."""
    from vst_annotator.cohort.training import recipe_of
    from vst_annotator.errors import InputError
    from vst_annotator.io.tables.table import CLASS_TERM, read_table
    from vst_annotator.outlines.border_network import default_steps
    from vst_annotator.packs.outline_training import CLASS_LEARNER, TrainingSet, write_outlining_pack
    from vst_annotator.packs.storage import CARD, require_replaceable

    names = {}
    for value, _, name in (text.partition("=") for text in classes):
        if not (value.strip().isdecimal() and name.strip()) or "|" in name:
            raise InputError(f'A class is given as VALUE=NAME, such as 2=sclerosed, not as "{value}={name}".')
        names[int(value)] = name.strip()
    require_replaceable(output)
    recipe = recipe_of(CLASS_TERM, vocabulary=vocabulary, learner=CLASS_LEARNER, seed=seed)
    shared.print_table([table], [CLASS_TERM], None, columns)
    training = TrainingSet(names, seed)
    for row in track(read_table(table, labels=False, renaming=columns), "Reading"):
        training.add_row(row)
    total = steps or default_steps(len(training.outlines))
    trained = training.classes(recipe, output.resolve().name, track)
    outliner = training.outliner(track(range(total), "Outlining"), total)
    write_outlining_pack(output, training, trained, outliner)
    if trained.account.evaluations or trained.account.left_out:
        shared.print_figures(trained.account.evaluations, trained.account.left_out, trained.account.method)
    print(f"Learned from {len(training.outlines):,} outlines. Wrote {output}; its card is {output / CARD}.")
