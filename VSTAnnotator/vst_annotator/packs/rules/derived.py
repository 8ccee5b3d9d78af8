"""Terms that only a reader can answer."""

from vst_annotator.errors import NotAssessable
from vst_annotator.packs.proposal import Proposal
from vst_annotator.packs.rules import reads
from vst_annotator.packs.rules.answers import require_present
from vst_annotator.packs.subject import Subject
from vst_annotator.packs.vocabulary import Term


def reader_only(subject: Subject, term: Term, *, needs: str) -> Proposal:
    raise NotAssessable(f"Needs {needs}.")


@reads("{after}")
def follow_up(subject: Subject, term: Term, *, after: str, needs: str) -> Proposal:
    """A reader's question that arises only where the finding `after` is present."""
    require_present(subject, after)
    return reader_only(subject, term, needs=needs)


RULES = (reader_only, follow_up)
