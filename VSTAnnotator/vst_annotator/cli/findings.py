"""Showing a report in the terminal."""

from __future__ import annotations

import shutil
import textwrap
from itertools import islice
from typing import TYPE_CHECKING

import click

from vst_annotator.reports.lines import one_line

if TYPE_CHECKING:
    from vst_annotator.reports.report import Finding, Report


def print_findings(report: Report, most_lesions: int = 3) -> None:
    """The document, and under the first `most_lesions` that it describes singly, their terms' evidence."""
    from vst_annotator.reports.document.compose import compose
    from vst_annotator.reports.document.drafting import entries
    from vst_annotator.reports.document.model import FINDINGS

    written = entries(report)
    document = compose(report, written)
    of_one = (one for one in written if one.draft.section == FINDINGS and len(one.draft.lesions) == 1)
    explained = {
        passage.label: one.draft.lesions[0]
        for one in islice(of_one, most_lesions)
        for passage in one.passages(bool(report.readers))[:1]
    }
    _say(document.standing, fg="yellow")
    _say(f"{document.title}. Case: {report.case_id}")
    for section in document.sections:
        click.echo()
        _say(section.heading.upper(), bold=True)
        for passage, line in zip(section.passages, section.lines, strict=True):
            _say(line)
            if section.heading == FINDINGS and (lesion := explained.pop(passage.label, None)):
                _print_terms(report, lesion)
    _print_candidates(report)
    click.echo()
    for note in document.notes:
        _say(note, dim=True)


def _print_candidates(report: Report, most: int = 10) -> None:
    """Each with the option that makes a lesion of it."""
    import numpy as np

    if not (candidates := report.open_candidates):
        return
    click.echo()
    _say("OPEN CANDIDATES", bold=True)
    _say("Look at each. To describe one as a lesion, add its option to the command.")
    unit = "mm" if report.calibrated else "px"
    for candidate in candidates[:most]:
        # Never its axis, which the report would then state as a reader's own measurement.
        region = candidate.outline.region()
        corners_mm = report.grid.to_world(np.array([region.start, region.stop]) - 0.5)
        box = ",".join(f"{mm:.1f}" for mm in corners_mm.ravel())
        length = candidate.measurements.long_axis_mm or 0
        click.echo(f"  {length:4.0f} {unit}  score {candidate.score:.2f}  --box-mm={box}")
    if len(candidates) > most:
        _say(f"  And {len(candidates) - most} more, which `vst similar` writes as a label map.")


def _print_terms(report: Report, lesion: Finding) -> None:
    """Those that the sentence is made of or, if there are none, why."""
    from vst_annotator.reports import wording
    from vst_annotator.reports.phrasing import is_remarkable
    from vst_annotator.words import raised

    rows = [
        (term.label, wording.value_words(term, answer.values), answer)
        for name, answer in lesion.answers.items()
        if answer.values and is_remarkable(report, term := report.terms[name], answer)
    ]
    label_width = min(26, max((len(label) for label, _, _ in rows), default=0))
    value_width = min(22, max((len(value) for _, value, _ in rows), default=0))
    for label, value, answer in rows:
        start = f"  {label:{label_width}}  {value:{value_width}}  "
        chance = (
            ""
            if answer.proposal.simulated or answer.proposal.probability is None
            else f" ({wording.origin_words(answer)})"
        )
        _say(start + raised(answer.proposal.evidence) + chance, indent=label_width + value_width + 6)
    if not rows:
        for reason in list(dict.fromkeys(answer.proposal.reason for answer in lesion.answers.values()))[:3]:
            _say(reason and f"  Not assessed: {reason}", indent=4)


def _say(
    text: str, indent: int = 0, fg: str | None = None, bold: bool | None = None, dim: bool | None = None
) -> None:
    width = max(80, min(120, shutil.get_terminal_size((120, 0)).columns))
    for line in textwrap.wrap(one_line(text), width, subsequent_indent=" " * indent, break_on_hyphens=False):
        click.secho(line, fg=fg, bold=bold, dim=dim)
