"""`vst train`."""

from pathlib import Path
from typing import Annotated

import typer

from vst_annotator.cli import training as shared
from vst_annotator.cli.options import JobsOption, RoleOptions, SchedulerOption
from vst_annotator.cli.progress import track


def train(
    sources: shared.Sources,
    terms: shared.TermsOption,
    output: Annotated[Path, typer.Option("-o", "--output", metavar="PACK", help="The folder to write.")],
    ordinal: shared.OrdinalOption = None,
    vocabulary: shared.VocabularyOption = None,
    learner: shared.LearnerOption = None,
    families: shared.FamiliesOption = None,
    keywords: shared.KeywordsOption = None,
    role: RoleOptions = None,
    least_readers: shared.ReadersOption = 1,
    seed: shared.SeedOption = 0,
    jobs: JobsOption = None,
    scheduler: SchedulerOption = None,
) -> None:
    """Learn a pack from labelled lesions, and say how good it is."""
    from vst_annotator.packs import training
    from vst_annotator.packs.storage import CARD, require_replaceable

    require_replaceable(output)
    learner = learner or shared.usual_learner(sources)
    recipe = shared.recipe_of(terms, ordinal, vocabulary, learner, seed, least_readers)
    examples, recipe = shared.gather(sources, recipe, families, role, jobs, scheduler, keywords)
    trained = training.train(examples, recipe, output.resolve().name, track)
    training.write_pack(output, trained)
    shared.print_figures(trained.account.evaluations, trained.account.left_out)
    print(f"Wrote the pack {output}; its model card is {output / CARD}.")
