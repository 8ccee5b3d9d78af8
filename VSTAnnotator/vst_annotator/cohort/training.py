"""From a TABLE or from reviewed reports to the examples and the recipe that training needs."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from vst_annotator.arguments import require_within
from vst_annotator.cohort.labels.boxes import COLUMN as BOX_COLUMN
from vst_annotator.errors import InputError
from vst_annotator.features.family import asked_families, resolve_families, with_settings
from vst_annotator.features.settings import DEFAULT_SETTINGS, FeatureSettings
from vst_annotator.files import PathLike
from vst_annotator.io.aim import aim_files
from vst_annotator.io.tables.columns import Renaming
from vst_annotator.io.tables.csv_files import column_key
from vst_annotator.io.tables.summary import TableSummary, summarise_table
from vst_annotator.io.tables.table import read_table
from vst_annotator.io.volumes.files import is_listed_volume
from vst_annotator.io.volumes.pictures import is_picture
from vst_annotator.learning.learners import (
    AUTOMATIC,
    DEFAULT_LEARNER,
    PICTURE_LEARNER,
    default_families,
    find_learner,
)
from vst_annotator.packs.examples import Example, Mapper, examples_of_rows
from vst_annotator.packs.pack import Pack
from vst_annotator.packs.problems import Recipe
from vst_annotator.packs.vocabulary import Term
from vst_annotator.packs.vocabulary_file import listed_values, read_vocabulary
from vst_annotator.parallel import parallel_map
from vst_annotator.reports.content import read_content
from vst_annotator.reports.formats import IN_FOLDERS, READABLE, report_paths
from vst_annotator.reports.rdf.names import URN
from vst_annotator.review.examples import examples_of_reports, vocabulary_of
from vst_annotator.review.opinions import read_reports

Names = str | Iterable[str]  # Each may list several, with commas between.
Learners = Names | Mapping[str, str] | None  # Each is "NAME", or "TERM=NAME" for one term.
Progress = Callable[[Sequence[Any], str], Iterable[Any]]  # Passes items through, under a title.
_WORTH_WORKERS = 200  # Fewer rows are measured in about the time that workers take to start.


def recipe_of(
    terms: Names,
    ordinal: Names = (),
    vocabulary: PathLike | None = None,
    learner: Learners = None,
    seed: int = 0,
    least_readers: int = 1,
    sources: Sequence[Path] = (),
    renaming: Renaming = (),
) -> Recipe:
    """Without a `learner` for all terms, it is the usual one for the `sources`."""
    require_within("seed", seed, 0, 2**32 - 1)
    require_within("least_readers", least_readers, 1)
    learners = _learners(learner)
    if not (names := names_of(terms)):
        raise InputError("Name the terms to learn, such as `terms=['margin', 'shape']`.")
    listed = read_vocabulary(Path(vocabulary)) if vocabulary else {}
    if vocabulary and not set(map(column_key, listed)) & set(map(column_key, names)):
        raise InputError(f"{vocabulary} lists none of the terms. It has: {', '.join(listed) or 'no rows'}.")
    if (
        "deep" in learners.values()
        and _is_table(sources)
        and _usual_learner(sources, renaming) != PICTURE_LEARNER
    ):
        learners = {term: "deep-lesion" if name == "deep" else name for term, name in learners.items()}
    common = learners.pop("", "") or _usual_learner(sources, renaming)
    if strays := learners.keys() - set(map(column_key, names)):
        raise InputError(f'"{min(strays)}" is given a learner, but is not among the terms.')
    return Recipe(names, names_of(ordinal), listed, common, int(seed), int(least_readers), None, learners)


def recipe_for_pack(
    pack: Pack, terms: Names, least_readers: int, sources: Sequence[Path], renaming: Renaming = ()
) -> Recipe:
    """For scoring a pack. Without `terms`, they are all of the pack's that a table has a column for."""
    require_within("least_readers", least_readers, 1)
    names, known = names_of(terms), set(map(column_key, pack.terms))
    if stray := next((name for name in names if column_key(name) not in known), ""):
        raise InputError(f'The pack has no term "{stray}". It has: {", ".join(pack.terms)}.')
    if not names and _is_table(sources):
        listed = listed_values(pack.terms, pack.terms)
        first = read_table(sources[0], organ=pack.organ, terms=listed, renaming=renaming)[0]
        if not (names := tuple(filter(first.has, pack.terms))):
            raise InputError(
                f"{sources[0].name} has no column for a term of the pack: {', '.join(pack.terms)}."
            )
    return Recipe(names or tuple(pack.terms), vocabulary=pack.terms, least_readers=int(least_readers))


def _learners(given: Learners) -> dict[str, str]:
    """By the term's `column_key`, and under "" the learner of all other terms."""
    if isinstance(given, Mapping):
        given = [f"{term}={name}" for term, name in given.items()]
    learners: dict[str, str] = {}
    for entry in names_of(given or ()):
        term, _, name = (part.strip().lower() for part in entry.rpartition("="))
        if name != AUTOMATIC:
            find_learner(name)
        if learners.setdefault(column_key(term), name) != name:
            raise InputError(f"Two learners are given for {term or 'all terms'}.")
    return learners


def _usual_learner(sources: Sequence[Path], renaming: Renaming) -> str:
    """Whole pictures have a learner of their own."""
    if not _is_table(sources):
        return DEFAULT_LEARNER
    rows = read_table(sources[0], renaming=renaming)
    has_lesions = any(row.masks or row.role_masks or row.values(BOX_COLUMN) for row in rows)
    return DEFAULT_LEARNER if has_lesions else PICTURE_LEARNER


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
    images: PathLike | None = None,
    pack: Pack | None = None,
    renaming: Renaming = (),
) -> tuple[list[Example], Recipe]:
    """The examples, and the recipe with the vocabulary that reports and annotations bring along.

    With a `pack`, the examples hold its features and proposals.
    """
    from vst_annotator.cohort.labels.reading import (
        rows_of_aim,
        rows_with_files,
    )  # It loads pydicom and rdflib.

    asked, is_aim, organ = names_of(families), _holds_aim(sources), pack.organ if pack else None
    if images and not is_aim:
        raise InputError("`images` goes with AIM annotations. A table names its own images.")
    if sources and not is_aim and all(map(_holds_reports, sources)):
        _refuse_others_findings(sources)
        if keywords:
            raise InputError("`keywords` goes with a table, not with reports.")
        if settings.tag:
            raise InputError("Feature settings need a table of images, and reports hold no images.")
        reports = read_reports(sources)
        examples = examples_of_reports(reports, recipe.terms, resolve_families(asked))
        return examples, replace(recipe, vocabulary={**vocabulary_of(reports), **recipe.vocabulary})
    if is_aim:
        read = rows_of_aim(sources, Path(images) if images else None, recipe.terms, recipe.vocabulary)
    elif len(sources) == 1:
        listed = listed_values(recipe.terms, recipe.vocabulary)
        rows = read_table(sources[0], organ=organ, terms=listed, renaming=renaming)
        read = rows_with_files(sources[0].absolute(), rows, recipe.terms, recipe.vocabulary, renaming)
    else:
        raise InputError("Give either one table or reports, but not both.")
    learners = dict.fromkeys(() if pack else map(recipe.learner_of, recipe.terms))
    by_learner = {
        name: with_settings(asked_families(",".join(asked or default_families(name))), settings)
        for name in learners
    }
    chosen = list(dict.fromkeys(family for own in by_learner.values() for family in own))
    examples = examples_of_rows(
        read.rows,
        recipe.terms,
        chosen,
        roles=roles,
        split=split,
        organ=organ,
        table=sources[0].name,
        map_rows=map_rows,
        pack=pack,
    )
    recipe = replace(
        recipe,
        vocabulary={**recipe.vocabulary, **read.vocabulary},
        families=by_learner if len(set(by_learner.values())) > 1 else {},
        unread=read.unread,
    )
    if keywords:
        from vst_annotator.packs.captions import with_keywords  # It loads scikit-learn.

        recipe = with_keywords(recipe, Path(keywords), examples, map_rows)
    return examples, recipe


def table_summary(
    sources: Sequence[Path],
    terms: Names,
    vocabulary: PathLike | Mapping[str, Term] | None,
    renaming: Renaming = (),
) -> TableSummary | None:
    """How `gather` reads the sources, if they are a table."""
    if not _is_table(sources):
        return None
    listed = (
        vocabulary
        if isinstance(vocabulary, Mapping)
        else read_vocabulary(Path(vocabulary))
        if vocabulary
        else {}
    )
    return summarise_table(sources[0], listed_values(names_of(terms), listed), renaming=renaming)


def _is_table(sources: Sequence[Path]) -> bool:
    return len(sources) == 1 and not _holds_aim(sources) and not _holds_reports(sources[0])


def _holds_aim(sources: Sequence[Path]) -> bool:
    return next(aim_files(sources), None) is not None


def _refuse_others_findings(sources: Sequence[Path]) -> None:
    """They hold neither an outline nor features, so a table must name their images."""
    first = report_paths(sources)[0]
    if first.suffix.lower() in (".rdf", ".ttl", ".jsonld") and URN.encode() not in read_content(first):
        raise InputError(
            f"{first} is not a VSTAnnotator report. List such files in a table with the columns "
            "case_id, image, mask and annotation, and give that."
        )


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
