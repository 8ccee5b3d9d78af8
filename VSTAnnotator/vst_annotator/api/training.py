"""Learning a pack from labelled lesions, and scoring it."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vst_annotator.api.inputs import Names, Roles, role_texts
from vst_annotator.arguments import checked
from vst_annotator.cohort.training import (
    Learners,
    Progress,
    gather,
    recipe_for_pack,
    recipe_of,
    row_mapper,
    table_summary,
)
from vst_annotator.errors import ArgumentError, InputError
from vst_annotator.features.settings import DEFAULT_SETTINGS, FeatureSettings
from vst_annotator.files import PathLike
from vst_annotator.io.tables.columns import Renaming
from vst_annotator.io.tables.summary import TableSummary
from vst_annotator.packs import storage
from vst_annotator.packs.figures import Figures
from vst_annotator.packs.folds import method_of
from vst_annotator.packs.pack import Pack
from vst_annotator.packs.problems import learning_problems, require_problems, unscored


@dataclass(frozen=True, eq=False)
class Training:
    """What `train` gives: the new `pack`, and its `figures`."""

    pack: Pack
    figures: Figures

    def __repr__(self) -> str:
        return f"<Training of the pack {self.pack.folder}>\n{self.figures!r}"


@checked
def describe_table(
    table: PathLike, terms: Names = (), vocabulary: PathLike | None = None, *, columns: Renaming = ()
) -> TableSummary:
    """Say how a table is read, without opening an image, as `vst train` does before it starts.

    Args:
        table: A table with `case_id` and `image`, or a folder with a folder of images for each class.
        terms: The columns whose values to count. By default, all that could be terms.
        vocabulary: A table of the terms' values. One that it lists, such as "unknown", is never a blank.
        columns: Headers that are not recognised, such as `{"case_id": "Number", "margin": "Border"}`.

    Returns:
        The TableSummary.

    Example:
        >>> print(vst.describe_table("lesions.csv", "border"))
        lesions.csv: 30 rows, 30 cases, 15 patients
          Columns used: case_id, image, mask, patient_id, border
          Columns ignored: density, rare
          border: lobed (15), smooth (15); 0 unlabelled
    """
    if summary := table_summary([Path(table)], terms, vocabulary, columns):
        return summary
    raise ArgumentError(f"{table} is not a table: it holds reports.")


@checked
def train(
    sources: PathLike | Iterable[PathLike],
    output: PathLike,
    *,
    terms: Names,
    ordinal: Names = (),
    vocabulary: PathLike | None = None,
    learner: Learners = None,
    families: Names = (),
    settings: FeatureSettings | None = None,
    keywords: PathLike | None = None,
    images: PathLike | None = None,
    columns: Renaming = (),
    roles: Roles = (),
    split: bool = True,
    least_readers: int = 1,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Training:
    """Learn a pack from labelled lesions and score it, as `vst train` does.

    Args:
        sources: A table with a row for each lesion and reader, or reviewed reports, or AIM annotations,
            and folders of them.
        output: The pack's folder. An earlier pack in it is replaced.
        terms: The terms to learn, which are columns of the table.
        ordinal: Those whose values are in order.
        vocabulary: A table of the terms' values, meanings and codes. Without it, values come from the table.
        learner: By default "kernel", or "picture" for a table without masks. "auto" chooses for each term,
            and `["forest", "size=similar"]` or `{"size": "similar"}` gives a term its own.
        families: Feature families, in place of the learner's usual ones.
        settings: Binning, resampling, filters and so on. The pack keeps them, and annotates with them.
        keywords: A table of other images with keywords or captions, for "pca-forest" and "pca-svm".
        images: The folder of the DICOM files that AIM annotations refer to. By default their own.
        columns: Headers that are not recognised, such as `{"case_id": "Number", "margin": "Border"}`.
        roles: What each segment is, as in `read_case`.
        split: Whether separate islands of a mask are separate lesions. A row is one lesion, so such a mask
            is then refused. With False, they are measured together.
        least_readers: Only lesions with this many readers are scored. All are learned from.
        seed: Fixes the folds and all chance.
        jobs: Processes that measure the lesions. By default one for each core, from 200 lesions on.
        scheduler: The address of a Dask cluster to measure them on.
        progress: Takes a stage's items and its title, and passes the items on, as `tqdm.tqdm` does.

    Returns:
        The new `pack`, and the `figures` that `evaluate` would give.

    Example:
        >>> training = vst.train("lesions.csv", "my-pack", terms=["border"])
        >>> nodule = vst.read_case("ct1.nrrd", "mask1.nrrd")
        >>> vst.annotate(nodule, training.pack).lesions[0].answers["border"].value
        'lobed'
    """
    from vst_annotator.packs import training  # It loads Matplotlib, which annotating does not need.

    storage.require_replaceable(Path(output))
    paths, track = _paths(sources), progress or _silently
    recipe = recipe_of(terms, ordinal, vocabulary, learner, seed, least_readers, paths, columns)
    map_rows, table = (
        row_mapper(jobs, scheduler, track),
        table_summary(paths, recipe.terms, recipe.vocabulary, columns),
    )
    examples, recipe = gather(
        paths,
        recipe,
        families,
        keywords,
        role_texts(roles),
        map_rows,
        split,
        settings or DEFAULT_SETTINGS,
        images,
        renaming=columns,
    )
    trained = training.train(examples, recipe, Path(output).resolve().name, track)
    account = trained.account
    figures = Figures(account.evaluations, account.left_out, account.method, table, trained.scorings)
    return Training(training.write_pack(output, trained), figures)


@checked
def evaluate(
    sources: PathLike | Iterable[PathLike],
    *,
    terms: Names = (),
    pack: Pack | PathLike | None = None,
    ordinal: Names = (),
    vocabulary: PathLike | None = None,
    learner: Learners = None,
    families: Names = (),
    settings: FeatureSettings | None = None,
    keywords: PathLike | None = None,
    images: PathLike | None = None,
    columns: Renaming = (),
    roles: Roles = (),
    split: bool = True,
    least_readers: int = 1,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Figures:
    """Say how well terms can be learned, or how good a pack is on other patients, as `vst evaluate` does.

    The figures come from nested cross-validation grouped by patient, or from the rows whose `fold` is
    "test". The other arguments are those of `train`.

    Args:
        pack: Score this pack's answers, and learn nothing. Patients that it learned from are left out.
            `terms` are then by default all of the pack's that have labels.

    Returns:
        The Figures.

    Example:
        >>> figures = vst.evaluate("lesions.csv", terms=["border", "density"], ordinal="density")
        >>> figures.to_frame()[["term", "n"]].values.tolist()
        [['border', 30], ['density', 30]]
        >>> figures.evaluations["border"].figures["accuracy"].constant
        0.5
    """
    from vst_annotator.packs import outside, training

    paths, track = _paths(sources), progress or _silently
    scored_pack = storage.load_pack(pack) if pack else None
    if not scored_pack:
        recipe = recipe_of(terms, ordinal, vocabulary, learner, seed, least_readers, paths, columns)
    elif ordinal or vocabulary or learner or families or keywords or (settings and settings.tag):
        raise InputError(
            "A `pack` brings its own vocabulary, learners, features and settings. Leave those out."
        )
    else:
        recipe = recipe_for_pack(scored_pack, terms, least_readers, paths, columns)
    map_rows, table = (
        row_mapper(jobs, scheduler, track),
        table_summary(paths, recipe.terms, recipe.vocabulary, columns),
    )
    examples, recipe = gather(
        paths,
        recipe,
        families,
        keywords,
        role_texts(roles),
        map_rows,
        split,
        settings or DEFAULT_SETTINGS,
        images,
        scored_pack,
        columns,
    )
    if scored_pack:
        scorings, left_out, method = outside.validate_pack(scored_pack, examples, recipe)
    else:
        problems, left_out = learning_problems(examples, recipe)
        require_problems(problems, left_out)
        scorings, left_out = training.cross_validate(problems, recipe, track), left_out | unscored(problems)
        method = method_of(examples, recipe.least_readers)
    evaluations = {term: scoring.evaluation() for term, scoring in scorings.items()}
    return Figures(evaluations, left_out, method, table, scorings)


def _silently(items: Sequence[Any], title: str) -> Iterable[Any]:
    return items


def _paths(sources: PathLike | Iterable[PathLike]) -> list[Path]:
    return [Path(sources)] if isinstance(sources, str | os.PathLike) else list(map(Path, sources))
