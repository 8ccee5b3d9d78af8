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
def train(
    output: Path, sources: tuple[Path, ...], role: tuple[str, ...], no_split: bool, **given: Any
) -> None:
    """Learn a pack from labelled lesions, and say how good it is."""
    from vst_annotator import api
    from vst_annotator.packs.models import model_of
    from vst_annotator.packs.storage import CARD

    shared.print_table(sources, given["terms"], given["vocabulary"], given["columns"])
    training = api.train(sources, output, roles=role, split=not no_split, progress=track, **given)
    figures, pack = training.figures, training.pack
    shared.print_figures(figures.evaluations, figures.left_out, figures.method)
    if given["learner"]:
        print("Learners:", ", ".join(f"{term}={model_of(pack, term).learner}" for term in pack.terms))
    print(f"Wrote the pack {output}; its model card is {output / CARD}.")
