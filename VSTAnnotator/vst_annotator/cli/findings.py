"""Showing a report in the terminal."""

from __future__ import annotations

from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from vst_annotator.reports.report import Report


def print_findings(report: Report, most_lesions: int = 3) -> None:
    """The findings, and for the first `most_lesions` each term with its evidence."""
    for number, lesion in enumerate(report.kept_lesions[:most_lesions], 1):
        typer.secho(f"Lesion {number}", bold=True)
        for name, answer in lesion.answers.items():
            if answer.values:
                typer.echo(f"  {report.terms[name].label}: {answer.value}  {answer.proposal.evidence}")
