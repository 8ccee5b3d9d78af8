"""The report as one HTML page, which runs no script and loads nothing."""

import base64
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import jinja2

from vst_annotator.errors import OutputError
from vst_annotator.files import write_bytes
from vst_annotator.imaging.case import Case
from vst_annotator.reports import wording
from vst_annotator.reports.key_image import key_image
from vst_annotator.reports.phrasing import lesion_words
from vst_annotator.reports.report import Answer, Finding, Report, Status
from vst_annotator.reports.text import dictation, made_by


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
    kept = {lesion.id for lesion in report.kept_lesions}
    cards = [
        _card(report, number, one, case) for number, one in enumerate(report.lesions, 1) if one.id in kept
    ]
    everywhere = _unassessed_everywhere(report)

    def unassessed(answers: Mapping[str, Answer], skip: Iterable[str] = ()) -> dict[str, list[str]]:
        """Labels by reason."""
        labels: dict[str, list[str]] = {}
        for name, answer in answers.items():
            if not _has_row(answer) and name not in skip:
                labels.setdefault(answer.proposal.reason, []).append(report.terms[name].label)
        return labels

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
        everywhere=everywhere,
        unassessed=unassessed,
        has_row=_has_row,
        wording=wording,
        made_by=made_by(report),
    )


def write(report: Report, path: Path, case: Case | None = None) -> None:
    write_bytes(path, render(report, case).encode())


def _has_row(answer: Answer) -> bool:
    return bool(answer.values or answer.decision)


def _unassessed_everywhere(report: Report) -> dict[str, Answer]:
    """What several lesions all lack for one reason is said once."""
    if len(lesions := report.kept_lesions) < 2:
        return {}
    return {
        name: answer
        for name, answer in lesions[0].answers.items()
        if answer.status is Status.NOT_ASSESSED and all(one.answers.get(name) == answer for one in lesions)
    }


def _card(report: Report, number: int, lesion: Finding, case: Case | None) -> _Card:
    measured, facts = lesion.measurements, []
    if not wording.is_whole_image(report, lesion):
        facts.append(wording.size_words(report, lesion).replace("pixel", "pixels"))
        if (volume_ml := measured.volume_ml) is not None:
            facts.append(f"{volume_ml:.0f} mL" if volume_ml >= 10 else f"{volume_ml:.2g} mL")
        if measured.mean_hu is not None:
            facts.append(f"mean {wording.hu_words(measured.mean_hu)}")
    card = number, lesion, lesion_words(report, lesion), list(filter(None, facts))
    if not (case and measured.voxel_count):
        return _Card(*card)
    image = key_image(case.image, lesion)
    return _Card(*card, base64.b64encode(image.jpeg).decode(), image.caption)
