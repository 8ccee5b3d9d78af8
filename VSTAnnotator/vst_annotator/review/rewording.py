"""A reader's own words in the document. Each function gives a new Report."""

from dataclasses import replace

from vst_annotator.errors import InputError
from vst_annotator.reports.document.drafting import Entry, all_drafts, basis
from vst_annotator.reports.report import Report, Rewording
from vst_annotator.review.decisions import now, reader_name, require_unsigned

MOST_CHARACTERS = 20_000


def reword(report: Report, reader: str, key: str, text: str) -> Report:
    """Put `text` in place of a passage, as of the facts that hold now. No text removes the passage."""
    require_unsigned(report)
    if len(text) > MOST_CHARACTERS:
        raise InputError(
            f"The text has {len(text)} characters; a passage may have {MOST_CHARACTERS} at most."
        )
    drafts = all_drafts(report)
    draft = next((one for one in drafts if one.key == key), None)
    if draft is None:
        keys = ", ".join(one.key for one in drafts)
        raise InputError(f"The document has no passage {key!r} now. Choose from: {keys}.")
    if draft.is_comment:
        raise InputError("A comment is changed beside its term, by the reader who made it.")
    text = "\n".join(filter(None, (" ".join(line.split()) for line in text.splitlines())))
    if text == Entry(draft).drafted:
        return restore(report, key)
    rewording = Rewording(reader_name(reader), now(), key, text, basis(report, draft, drafts))
    earlier = next((one for one in report.rewordings if one.key == key), None)
    if earlier and (earlier.text, earlier.basis) == (rewording.text, rewording.basis):
        return report
    return replace(report, rewordings=(*restore(report, key).rewordings, rewording))


def restore(report: Report, key: str) -> Report:
    """Go back to the drafted passage."""
    require_unsigned(report)
    return replace(report, rewordings=tuple(one for one in report.rewordings if one.key != key))
