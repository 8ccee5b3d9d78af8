"""Every passage as the facts give it, and the reader's rewording beside it."""

from collections.abc import Sequence
from dataclasses import dataclass

from vst_annotator.reports.document.comparison import comparison
from vst_annotator.reports.document.examination import examination
from vst_annotator.reports.document.findings import comments, findings
from vst_annotator.reports.document.impression import impression
from vst_annotator.reports.document.lesions import numbered_lesions
from vst_annotator.reports.document.model import EXAMINATION, FINDINGS, HEADINGS, IMPRESSION, Draft
from vst_annotator.reports.hashes import content_hash
from vst_annotator.reports.lines import one_line
from vst_annotator.reports.report import Answer, Passage, Report, Rewording
from vst_annotator.reports.standing import standing_answers
from vst_annotator.reports.wording import BREAK, MARK, UNCONFIRMED, with_marks


@dataclass(frozen=True)
class Entry:
    """A place in the document that a reader can write in."""

    draft: Draft
    rewording: Rewording | None = None
    out_of_date: bool = False  # The facts have changed since the rewording, so the draft stands.

    @property
    def is_free_text(self) -> bool:
        return self.draft.key == free_text_key(self.draft.section)

    @property
    def drafted(self) -> str:
        return with_marks(self.draft.words, False).replace(BREAK, "\n")

    @property
    def is_reworded(self) -> bool:
        return bool(self.rewording) and not self.out_of_date

    @property
    def text(self) -> str:
        """What stands in the document, without marks."""
        return self.rewording.text if self.rewording and self.is_reworded else self.drafted

    def passages(self, marks: bool) -> list[Passage]:
        """One for each line. A reworded sentence keeps a mark while any fact under it is only proposed."""
        draft, label = self.draft, self.draft.label
        is_open = MARK in draft.words
        if self.rewording and self.is_reworded:
            lines = (self.rewording.text + UNCONFIRMED * (bool(self.rewording.text) and is_open)).split("\n")
        elif marks and is_open and draft.is_unread and label:  # One word says it, in place of a mark on each.
            label = f"{label[:-1]} (unconfirmed){label[-1]}"
            lines = with_marks(draft.words, False).split(BREAK)
        else:
            lines = with_marks(draft.words, marks).split(BREAK)
        lines = [one_line(line) for line in lines if line]
        labels = [one_line(label), *[""] * len(lines)]
        return [Passage(draft.section, label, line) for label, line in zip(labels, lines, strict=False)]


def free_text_key(section: str) -> str:
    return f"{section.lower()}.free"


def entries(report: Report) -> list[Entry]:
    """In the document's order. A rewording whose passage is gone ends its section, and is out of date."""
    drafts = all_drafts(report)
    reworded = {rewording.key: rewording for rewording in report.rewordings}
    found = []
    for draft in drafts:
        rewording = reworded.pop(draft.key, None)
        found.append(
            Entry(draft, rewording, bool(rewording and rewording.basis != basis(report, draft, drafts)))
        )
    for key, rewording in reworded.items():
        section = IMPRESSION if key.startswith("impression.") else FINDINGS
        found.append(Entry(Draft(section, key, ""), rewording, out_of_date=True))
    return sorted(found, key=lambda entry: HEADINGS.index(entry.draft.section))


def all_drafts(report: Report) -> list[Draft]:
    lesions = numbered_lesions(report)
    return [
        *examination(report),
        *comparison(report),
        *findings(report, lesions),
        *comments(report),
        *impression(report, lesions),
        *(
            Draft(section, free_text_key(section), "", "Indication:" * (section == EXAMINATION))
            for section in HEADINGS
        ),
    ]


def basis(report: Report, draft: Draft, drafts: Sequence[Draft]) -> str:
    """A hash of the facts under a passage, said or unsaid. Accepting a proposal does not change it.

    Free text in the findings or the impression may speak of anything, so it rests on everything.
    """
    under = [draft]
    if draft.key in (free_text_key(FINDINGS), free_text_key(IMPRESSION)):
        under = [one for one in drafts if one.section != EXAMINATION and not one.is_comment]
    elif draft.key == free_text_key(draft.section) and draft.section != EXAMINATION:
        under = [one for one in drafts if one.section == draft.section]
    words = [(one.label, with_marks(one.words, False)) for one in under]
    lesions = {lesion.id: lesion for one in under for lesion in one.lesions}
    facts = {key: (lesion.mask_hash, _values(report, lesion.answers)) for key, lesion in lesions.items()}
    of_case = any(one.key.startswith("case.") or one.section == IMPRESSION for one in under)
    return content_hash([words, facts, _values(report, report.answers) if of_case else {}])[:16]


def _values(report: Report, answers: dict[str, Answer]) -> dict[str, list[str]]:
    return {name: sorted(answer.values) for name, answer in standing_answers(answers, report.terms).items()}
