"""The report as one HTML page, which runs no script and loads nothing."""

import base64
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import jinja2

from vst_annotator.case.case import Case
from vst_annotator.errors import OutputError
from vst_annotator.files import write_bytes
from vst_annotator.reports import wording
from vst_annotator.reports.history import stamp
from vst_annotator.reports.key_image import key_image
from vst_annotator.reports.phrasing import is_remarkable, lesion_words
from vst_annotator.reports.report import Answer, Finding, Report
from vst_annotator.reports.text import dictation, doubts, made_by
from vst_annotator.words import counted, raised


@dataclass(frozen=True)
class _Card:
    number: int
    lesion: Finding
    sentence: str
    facts: list[str]
    picture: str = ""  # A JPEG in base64.
    caption: str = ""


def render(report: Report, case: Case | None = None) -> str:
    """Without the `case`, the page has no key images."""
    if case and not report.describes(case.image.grid):
        raise OutputError(
            "The image is not the one that this report describes: its size or position differs."
        )
    marks = bool(report.readers)
    cards = [
        _card(report, n, one, case, marks) for n, one in enumerate(report.lesions, 1) if not one.dismissed
    ]
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("page.html.jinja").render(
        report=report,
        said=dictation(report),
        cards=cards,
        numbers={card.lesion.id: card.number for card in cards},
        common=_mostly_unassessed(report),
        by_reason=partial(_by_reason, report),
        has_row=_has_row,
        is_remarkable=is_remarkable,
        wording=wording,
        counted=counted,
        raised=raised,
        doubts=doubts,
        made_by=made_by(report),
        stamp=stamp(report),
    )


def write(report: Report, path: Path, case: Case | None = None) -> None:
    write_bytes(path, render(report, case).encode())


def _has_row(answer: Answer) -> bool:
    return bool(answer.values or answer.decision)


def _mostly_unassessed(report: Report) -> dict[str, Answer]:
    """What most of several lesions lack for one reason is said once."""
    lesions = report.kept_lesions
    counts = Counter(item for lesion in lesions for item in lesion.answers.items() if not _has_row(item[1]))
    return dict(item for item, count in counts.items() if count > max(1, len(lesions) / 2))


def _by_reason(report: Report, answers: Mapping[str, Answer], said: Mapping[str, Answer]) -> dict[str, str]:
    """The labels of the terms without a row, by reason, less what is `said` elsewhere."""
    labels: dict[str, list[str]] = {}
    for name, answer in answers.items():
        if not _has_row(answer) and said.get(name) != answer:
            labels.setdefault(answer.proposal.reason, []).append(report.terms[name].label)
    # One reason for most terms, such as a lesion's being too small, needs no list.
    most = max(len(answers) / 2, 12)
    return {
        why: f"{len(some)} terms" if len(some) > most else " · ".join(some) for why, some in labels.items()
    }


def _card(report: Report, number: int, lesion: Finding, case: Case | None, marks: bool) -> _Card:
    measured, facts = lesion.measurements, []
    if not wording.is_whole_image(report, lesion):
        facts.append(wording.size_words(report, lesion, marks).replace("pixel", "pixels"))
        if (volume_ml := measured.volume_ml) is not None:
            facts.append(f"{volume_ml:.0f} mL" if volume_ml >= 10 else f"{volume_ml:.2g} mL")
        if measured.mean_hu is not None:
            facts.append(f"mean {wording.hu_words(measured.mean_hu)}")
    card = number, lesion, lesion_words(report, lesion, marks), list(filter(None, facts))
    if not (case and measured.voxel_count):
        return _Card(*card)
    image = key_image(case.image, lesion, report.pack.window)
    return _Card(*card, base64.b64encode(image.jpeg).decode(), image.caption)
