"""What a document is made of."""

from dataclasses import dataclass

from vst_annotator.reports.report import Finding, Passage

EXAMINATION, COMPARISON, FINDINGS, IMPRESSION = HEADINGS = (
    "Examination",
    "Comparison",
    "Findings",
    "Impression",
)


@dataclass(frozen=True)
class Draft:
    """A passage as the facts give it, before a reader has reworded it."""

    section: str
    key: str  # By which a rewording finds it again.
    words: str  # With `wording.MARK` after each proposal. Empty for a section's free text.
    label: str = ""  # Such as "Lesion 2."; it is no part of what a reader rewords.
    lesions: tuple[Finding, ...] = ()  # Those that it speaks of.
    is_unread: bool = False  # No reader has decided any term under it.
    is_comment: bool = False  # It bears its author's name, so nobody rewords it.


@dataclass(frozen=True)
class Section:
    heading: str
    passages: tuple[Passage, ...]

    @property
    def lines(self) -> list[str]:
        return [f"{passage.label} {passage.text}".strip() for passage in self.passages]


@dataclass(frozen=True)
class Document:
    """No text in it holds a line break or a control character."""

    title: str
    standing: str  # Whose words these are: a draft's, or the signer's.
    header: dict[str, str]  # The patient, the study and the case, by label.
    sections: tuple[Section, ...]
    checks: tuple[str, ...]  # What a reader should look at again.
    small_print: tuple[str, ...]

    @property
    def notes(self) -> tuple[str, ...]:
        """They explain the marks, so they go wherever the sections go."""
        return *self.checks, *self.small_print
