"""Terms that follow from other terms, and those that only a reader can answer."""

from vst_annotator.errors import NotAssessable
from vst_annotator.packs.proposal import Proposal
from vst_annotator.packs.rules.answers import following, require_present
from vst_annotator.packs.subject import Subject
from vst_annotator.packs.vocabulary import Term


def reader_only(subject: Subject, term: Term, *, needs: str) -> Proposal:
    raise NotAssessable(f"Needs {needs}.")


def follow_up(subject: Subject, term: Term, *, after: str, needs: str) -> Proposal:
    """A reader's question that arises only where the finding `after` is present."""
    require_present(subject, after)
    return reader_only(subject, term, needs=needs)


def margin_type(subject: Subject, term: Term) -> Proposal:
    """ONLIRA has one word for the margin: a blurred edge comes first, then its contour."""
    if subject.answer("margin_definition") == "poorly defined":
        return following(
            subject.proposal("margin_definition"), "ill defined", "The margin is poorly defined."
        )
    contour = subject.answer("margin_contour")
    value = "well defined" if contour == "smooth" else contour
    return following(subject.proposal("margin_contour"), value, f"The margin is circumscribed and {contour}.")


RULES = (reader_only, follow_up, margin_type)
