"""From a TABLE or from reviewed reports to the examples and the recipe that training needs."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from vst_annotator.arguments import require_within
from vst_annotator.errors import InputError
from vst_annotator.features.family import asked_families, resolve_families, with_settings
from vst_annotator.features.settings import DEFAULT_SETTINGS, FeatureSettings
from vst_annotator.files import PathLike
from vst_annotator.io.tables.csv_files import column_key
from vst_annotator.io.tables.summary import TableSummary, summarise_table
from vst_annotator.io.tables.table import read_table
from vst_annotator.io.volumes.files import is_listed_volume
from vst_annotator.io.volumes.pictures import is_picture
from vst_annotator.learning.learners import DEFAULT_LEARNER, PICTURE_LEARNER, default_families, find_learner
from vst_annotator.packs.examples import Example, Mapper, examples_of_rows
from vst_annotator.packs.problems import Recipe
from vst_annotator.packs.vocabulary_file import listed_values, read_vocabulary
from vst_annotator.parallel import parallel_map
from vst_annotator.reports.formats import IN_FOLDERS, READABLE
from vst_annotator.review.examples import examples_of_reports, vocabulary_of
from vst_annotator.review.opinions import read_reports

Names = str | Iterable[str]  # Each may list several, with commas between.
Progress = Callable[[Sequence[Any], str], Iterable[Any]]  # Passes items through, under a title.
_WORTH_WORKERS = 200  # Fewer rows are measured in about the time that workers take to start.


def recipe_of(
    terms: Names,
    ordinal: Names = (),
    vocabulary: PathLike | None = None,
    learner: str | None = None,
    seed: int = 0,
    least_readers: int = 1,
) -> Recipe:
    require_within("seed", seed, 0, 2**32 - 1)
    require_within("least_readers", least_readers, 1)
    find_learner(learner := (learner or DEFAULT_LEARNER).lower())
    if not (names := names_of(terms)):
        raise InputError("Name the terms to learn, such as `terms=['margin', 'shape']`.")
    listed = read_vocabulary(Path(vocabulary)) if vocabulary else {}
    if vocabulary and not set(map(column_key, listed)) & set(map(column_key, names)):
        raise InputError(f"{vocabulary} lists none of the terms. It has: {', '.join(listed) or 'no rows'}.")
    return Recipe(names, names_of(ordinal), listed, learner, int(seed), int(least_readers))


def usual_learner(sources: Sequence[Path]) -> str:
    """Whole pictures have a learner of their own."""
    if not sources or _holds_reports(sources[0]):
        return DEFAULT_LEARNER
    rows = read_table(sources[0], labels=False)
    return DEFAULT_LEARNER if any(row.masks or row.role_masks for row in rows) else PICTURE_LEARNER


def row_mapper(jobs: int | None, scheduler: str | None, track: Progress) -> Mapper:
    """Where a table's rows are measured."""
    require_within("jobs", jobs, 1)

    def map_rows(function: Callable[[Any], Any], rows: Sequence[Any]) -> Iterable[Any]:
        is_short = len(rows) < _WORTH_WORKERS and not (jobs or scheduler)
        results = parallel_map(function, rows, 1 if is_short else jobs, scheduler)
        return (result for _, result in zip(track(rows, "Measuring"), results, strict=True))

    return map_rows


def gather(
    sources: Sequence[Path],
    recipe: Recipe,
    families: Names = (),
    keywords: PathLike | None = None,
    roles: Sequence[str] = (),
    map_rows: Mapper = map,
    split: bool = True,
    settings: FeatureSettings = DEFAULT_SETTINGS,
) -> tuple[list[Example], Recipe]:
    """The examples, and the recipe with the vocabulary that reports bring along."""
    asked = names_of(families)
    if sources and all(map(_holds_reports, sources)):
        if keywords:
            raise InputError("`keywords` goes with a table, not with reports.")
        if settings.tag:
            raise InputError("Reports hold features and no images, so the settings need a table.")
        reports = read_reports(sources)
        examples = examples_of_reports(reports, recipe.terms, resolve_families(asked))
        return examples, replace(recipe, vocabulary={**vocabulary_of(reports), **recipe.vocabulary})
    if len(sources) != 1:
        raise InputError("Give one table, or reports alone.")
    rows = read_table(sources[0], terms=listed_values(recipe.terms, recipe.vocabulary))
    chosen = with_settings(asked_families(",".join(asked or default_families(recipe.learner))), settings)
    examples = examples_of_rows(
        rows, recipe.terms, chosen, roles=roles, split=split, table=sources[0].name, map_rows=map_rows
    )
    if keywords:
        from vst_annotator.packs.captions import with_keywords  # It loads scikit-learn.

        recipe = with_keywords(recipe, Path(keywords), examples, map_rows)
    return examples, recipe


def table_summary(sources: Sequence[Path], terms: Names, vocabulary: PathLike | None) -> TableSummary | None:
    """How `gather` reads the sources, if they are a table."""
    if len(sources) != 1 or _holds_reports(sources[0]):
        return None
    listed = read_vocabulary(Path(vocabulary)) if vocabulary else {}
    return summarise_table(sources[0], listed_values(names_of(terms), listed))


def _holds_reports(path: Path) -> bool:
    """A folder mostly of images is a folder per class, which may well hold some JSON file."""
    if path.is_dir():
        files = list(path.rglob("*"))
        images = sum(bool(is_picture(file) or is_listed_volume(file)) for file in files)
        return sum(file.suffix in IN_FOLDERS for file in files) > images / 4
    return path.suffix.lower() in READABLE


def names_of(given: Names) -> tuple[str, ...]:
    texts = [given] if isinstance(given, str) else given
    names = (name.strip() for text in texts for name in text.split(","))
    return tuple({column_key(name): name for name in names if name}.values())
