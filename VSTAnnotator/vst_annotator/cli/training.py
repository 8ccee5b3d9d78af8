"""What `vst train` and `vst evaluate` share."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from vst_annotator.cli import feature_options, options

if TYPE_CHECKING:
    from vst_annotator.learning.metrics import Evaluation
    from vst_annotator.packs.vocabulary import Term

_OPTIONS = (
    options.paths(
        "sources", "TABLE|REPORTS...", "A table of labelled lesions, reviewed reports, or AIM files."
    ),
    click.option("--terms", multiple=True, metavar="A,B", help="The terms to learn or score."),
    options.ordinal,
    options.vocabulary,
    click.option(
        "--learner",
        multiple=True,
        metavar="[TERM=]NAME",
        help="kernel (the default), pmei, forest, similar and others, for all terms or for one. "
        "auto chooses for each term.",
    ),
    click.option(
        "--images", type=options.PATH, metavar="DIR", help="The DICOM files that AIM annotations refer to."
    ),
    click.option(
        "--families",
        multiple=True,
        metavar="A,B",
        help="The feature families to learn from, in place of the learner's own.",
    ),
    click.option(
        "--keywords",
        type=options.PATH,
        metavar="TABLE",
        help="Other images, with keywords or captions, for pca-forest and pca-svm.",
    ),
    feature_options.with_settings,
    options.columns,
    options.role,
    options.no_split,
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
    """Give a command the options that `api.train` and `api.evaluate` take."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def print_table(
    sources: Sequence[Path],
    terms: Sequence[str],
    vocabulary: Path | Mapping[str, Term] | None,
    columns: Sequence[str],
) -> None:
    """Before the slow work, so that a misreading shows at once."""
    from vst_annotator.cohort.training import table_summary

    if summary := table_summary(sources, terms, vocabulary, columns):
        print(summary, flush=True)


def print_figures(
    evaluations: Mapping[str, Evaluation], left_out: Mapping[str, str], method: str = ""
) -> None:
    print(f"{method} In brackets: the 95% interval, and the constant answer's figure.".lstrip())
    for term, evaluation in evaluations.items():
        print(f"{term}: {evaluation.count} cases, {evaluation.figures['answered'].value:.1%} answered")
        for name in ("accuracy", "balanced_accuracy", "kappa", "correlation"):
            if figure := evaluation.figures.get(name):
                interval = f"{figure.low:.2f} to {figure.high:.2f}; constant {figure.constant:.2f}"
                print(f"  {name.replace('_', ' '):<18}{figure.value:5.2f}  ({interval})")
    for term, reason in left_out.items():
        print(f"{term}: {reason}")
