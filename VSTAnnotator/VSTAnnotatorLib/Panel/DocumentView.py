"""The document as rich text, in which each passage that can be reworded is a link to its position."""

from collections.abc import Sequence
from html import escape

from slicer.i18n import tr as _

from vst_annotator.reports.document.drafting import Entry
from vst_annotator.reports.document.model import Document
from vst_annotator.reports.report import Passage
from VSTAnnotatorLib import Widgets


def documentHtml(document: Document, entries: Sequence[Entry], marks: bool, chosen: str, ink: str) -> str:
    """A signed report has no `entries`. `chosen` is a passage's key, and `ink` the palette's text colour."""
    header = " · ".join(f"{label}: {value}" for label, value in document.header.items())
    head = f"<b>{escape(document.title)}</b><br>{escape(header)}<br><i>{escape(document.standing)}</i>"
    blocks = [_paragraph(head)]
    for section in document.sections:
        blocks.append(f'<p style="margin: 8px 0 2px 0"><b>{escape(section.heading.upper())}</b></p>')
        if not entries:
            blocks += [_paragraph(_passage(passage)) for passage in section.passages]
        for position, entry in enumerate(entries):
            if entry.draft.section == section.heading:
                content = _entry(entry, marks)
                content = content if entry.draft.is_comment else _link(content, position, ink)
                blocks.append(_paragraph(content, _tint(entry, chosen)))
    notes = "<br>".join(map(escape, document.notes))
    return "".join([*blocks, f'<p style="margin: 8px 0 0 0"><small>{notes}</small></p>'])


def _entry(entry: Entry, marks: bool) -> str:
    lines = [_passage(passage) for passage in entry.passages(marks)]
    if entry.out_of_date:
        lines.append(_aside(_("The findings have changed under your words. Click to keep or discard them.")))
    elif not lines and entry.is_free_text and entry.draft.label:
        lines.append(_aside(_("Add the indication…")))
    elif not lines:
        lines.append(_aside(_("Add text…") if entry.is_free_text else _("Removed. Click to bring it back.")))
    return "<br>".join(lines)


def _link(content: str, position: int, ink: str) -> str:
    style = f"color: {ink}; text-decoration: none"
    return f'<a name="passage{position}" href="{position}" style="{style}">{content}</a>'


def _tint(entry: Entry, chosen: str) -> tuple[int, ...] | None:
    if entry.draft.key == chosen:
        return Widgets.BLUE
    return Widgets.AMBER if entry.out_of_date else Widgets.GREEN if entry.is_reworded else None


def _passage(passage: Passage) -> str:
    return (f"<b>{escape(passage.label)}</b> " if passage.label else "") + escape(passage.text)


def _aside(text: str) -> str:
    return f'<i style="color: gray">{escape(text)}</i>'


def _paragraph(content: str, tint: tuple[int, ...] | None = None) -> str:
    background = f"; background-color: rgba{tint}" if tint else ""
    return f'<p style="margin: 2px 0{background}">{content}</p>'
