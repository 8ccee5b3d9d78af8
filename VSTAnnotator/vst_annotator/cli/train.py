"""`vst train`."""

from pathlib import Path
from typing import Any

import click

from vst_annotator.cli import options
from vst_annotator.cli import training as shared
from vst_annotator.cli.progress import track


@click.command
@click.option("-o", "--output", type=options.PATH, required=True, metavar="PACK", help="The folder to write.")
@shared.with_options
def train(output: Path, **given: Any) -> None:
    """Learn a pack from labelled lesions, and say how good it is."""
    from vst_annotator.packs import training
    from vst_annotator.packs.storage import CARD, require_replaceable

    require_replaceable(output)
    examples, recipe = shared.gather(**given)
    trained = training.train(examples, recipe, output.resolve().name, track)
    training.write_pack(output, trained)
    shared.print_figures(trained.account.evaluations, trained.account.left_out)
    print(f"Wrote the pack {output}; its model card is {output / CARD}.")
