"""`vst evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from vst_annotator.cli import training as shared
from vst_annotator.cli.options import JobsOption, RoleOptions, SchedulerOption
from vst_annotator.cli.progress import track
from vst_annotator.errors import InputError


def evaluate(
    sources: shared.Sources,
    terms: shared.TermsOption,
    output: Annotated[Path, typer.Option("-o", "--output", metavar="FILE.csv", help="A row per term.")],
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
    """Say how well the terms can be learned, by nested cross-validation grouped by patient."""
    from vst_annotator.packs.evaluation_table import write_evaluations
    from vst_annotator.packs.problems import pose, require_problems, unscored
    from vst_annotator.packs.training import cross_validate

    if output.suffix.lower() != ".csv" or output.is_dir():
        raise InputError(f"{output} must be a .csv file.")
    if output.resolve() in {path.resolve() for path in (*sources, vocabulary, keywords) if path}:
        raise InputError(f"{output} is an input. Choose another name for the figures.")
    learner = learner or shared.usual_learner(sources)
    recipe = shared.recipe_of(terms, ordinal, vocabulary, learner, seed, least_readers)
    examples, recipe = shared.gather(sources, recipe, families, role, jobs, scheduler, keywords)
    problems, left_out = pose(examples, recipe)
    require_problems(problems, left_out)
    evaluations = cross_validate(problems, recipe, track)
    left_out |= unscored(problems)
    write_evaluations(output, evaluations, left_out)
    shared.print_figures(evaluations, left_out)
