"""What `vst train` and `vst evaluate` share."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from vst_annotator.cli import options
from vst_annotator.cli.progress import track
from vst_annotator.errors import InputError

if TYPE_CHECKING:
    from vst_annotator.learning.metrics import Evaluation
    from vst_annotator.packs.examples import Example
    from vst_annotator.packs.problems import Recipe

_WORTH_WORKERS = 200  # Fewer rows are measured in about the time that workers take to start.
_OPTIONS = (
    options.paths("sources", "TABLE|REPORTS...", "A CSV of labelled lesions, or reviewed reports."),
    click.option("--terms", multiple=True, required=True, metavar="A,B", help="The terms to learn."),
    options.ordinal,
    options.vocabulary,
    click.option(
        "--learner", metavar="NAME", help="kernel (the default), pmei, forest, similar, and others."
    ),
    click.option("--families", multiple=True, metavar="A,B", help="Feature families, in place of the usual."),
    click.option(
        "--keywords",
        type=options.PATH,
        metavar="TABLE",
        help="Other images, with keywords or captions, for pca-forest and pca-svm.",
    ),
    options.role,
    click.option(
        "--least-readers",
        type=click.IntRange(1),
        default=1,
        help="Score only lesions with this many readers.",
    ),
    options.seed,
    options.jobs,
    options.scheduler,
)


def with_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options that `gather` takes."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def recipe_of(
    terms: Sequence[str],
    ordinal: Sequence[str],
    vocabulary: Path | None,
    learner: str | None,
    seed: int,
    readers: int,
) -> Recipe:
    from vst_annotator.io.tables.csv_files import column_key
    from vst_annotator.learning.learners import DEFAULT_LEARNER, find_learner
    from vst_annotator.packs.problems import Recipe
    from vst_annotator.packs.vocabulary_file import read_vocabulary

    find_learner(learner := (learner or DEFAULT_LEARNER).lower())
    if not names_of(terms):
        raise InputError("Name the terms to learn, such as --terms margin,shape.")
    listed = read_vocabulary(vocabulary) if vocabulary else {}
    if vocabulary and not set(map(column_key, listed)) & set(map(column_key, names_of(terms))):
        raise InputError(f"{vocabulary} lists none of the terms. It has: {', '.join(listed) or 'no rows'}.")
    return Recipe(names_of(terms), names_of(ordinal), listed, learner, seed, readers)


def _usual_learner(sources: Sequence[Path]) -> str | None:
    """Whole pictures have a learner of their own."""
    from vst_annotator.io.tables.table import read_table
    from vst_annotator.learning.learners import PICTURE_LEARNER

    if _holds_reports(sources[0]):
        return None
    rows = read_table(sources[0], labels=False)
    return None if any(row.masks or row.role_masks for row in rows) else PICTURE_LEARNER


def gather(
    sources: Sequence[Path],
    terms: Sequence[str],
    ordinal: Sequence[str],
    vocabulary: Path | None,
    learner: str | None,
    families: Sequence[str],
    keywords: Path | None,
    role: Sequence[str],
    least_readers: int,
    seed: int,
    jobs: int | None,
    scheduler: str | None,
) -> tuple[list[Example], Recipe]:
    """The examples, and the recipe with the vocabulary that reports bring along."""
    from vst_annotator.features.family import asked_families, resolve_families
    from vst_annotator.io.tables.table import read_table
    from vst_annotator.learning.learners import default_families
    from vst_annotator.packs.examples import examples_of_rows
    from vst_annotator.parallel import parallel_map

    def map_rows(function: Any, rows: Sequence[Any]) -> Iterable[Any]:
        here = not scheduler and (jobs == 1 or (not jobs and len(rows) < _WORTH_WORKERS))
        results = map(function, rows) if here else parallel_map(function, rows, jobs, scheduler)
        return (result for _, result in zip(track(rows, "Measuring"), results, strict=True))

    recipe = recipe_of(terms, ordinal, vocabulary, learner or _usual_learner(sources), seed, least_readers)
    if all(map(_holds_reports, sources)):
        if keywords:
            raise InputError("--keywords goes with a TABLE, not with reports.")
        from vst_annotator.review.examples import examples_of_reports, vocabulary_of
        from vst_annotator.review.opinions import read_reports

        reports = read_reports(sources)
        examples = examples_of_reports(
            reports, recipe.terms, resolve_families(names_of(families)) if families else ()
        )
        return examples, replace(recipe, vocabulary={**vocabulary_of(reports), **recipe.vocabulary})
    if len(sources) > 1:
        raise InputError("Give one TABLE, or reports alone.")
    rows = read_table(sources[0])
    chosen = asked_families(",".join(names_of(families) or default_families(recipe.learner)))
    examples = examples_of_rows(
        rows, recipe.terms, chosen, roles=role, table=sources[0].name, map_rows=map_rows
    )
    if keywords:
        from vst_annotator.packs.captions import with_keywords

        recipe = with_keywords(recipe, keywords, examples, map_rows)
    return examples, recipe


def _holds_reports(path: Path) -> bool:
    """A folder mostly of images is a folder per class, which may well hold some JSON file."""
    from vst_annotator.io.volumes.files import volume_suffix
    from vst_annotator.io.volumes.pictures import is_picture
    from vst_annotator.reports.formats import IN_FOLDERS, READABLE

    if path.is_dir():
        files = list(path.rglob("*"))
        images = sum(bool(is_picture(file) or volume_suffix(file)) for file in files)
        return sum(file.suffix in IN_FOLDERS for file in files) > images / 4
    return path.suffix.lower() in READABLE


def print_figures(evaluations: Mapping[str, Evaluation], left_out: Mapping[str, str]) -> None:
    print("On patients that the model had not seen (95% interval; the constant answer's figure):")
    for term, evaluation in evaluations.items():
        print(f"{term}: {evaluation.count} cases, {evaluation.figures['answered'].value:.1%} answered")
        for name in ("accuracy", "balanced_accuracy", "correlation"):
            if figure := evaluation.figures.get(name):
                interval = f"{figure.low:.2f} to {figure.high:.2f}; constant {figure.constant:.2f}"
                print(f"  {name.replace('_', ' '):<18}{figure.value:5.2f}  ({interval})")
    for term, reason in left_out.items():
        print(f"{term}: {reason}")


def names_of(lists: Sequence[str]) -> tuple[str, ...]:
    from vst_annotator.io.tables.csv_files import column_key

    names = (name.strip() for text in lists for name in text.split(","))
    return tuple({column_key(name): name for name in names if name}.values())
