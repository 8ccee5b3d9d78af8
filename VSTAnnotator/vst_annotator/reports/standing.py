"""Which answers hold now, and what follows from them by the vocabulary's hierarchy."""

from collections.abc import Mapping

from vst_annotator.packs.proposal import Proposal
from vst_annotator.packs.vocabulary import Scale, Term
from vst_annotator.reports.report import Answer, Status

LEAST_SURE_PROBABILITY = 0.7

Pair = tuple[str, str]  # A term and one of its values.


def standing_answers(answers: Mapping[str, Answer], terms: Mapping[str, Term]) -> dict[str, Answer]:
    """Those that have a value, less what is out of date and the proposals that a decision contradicts.

    A reader who moves a lesion to segment VI has overruled the proposal "left lobe" too.
    """
    current = {
        name: one for name, one in answers.items() if one.values and one.status is not Status.OUT_OF_DATE
    }
    confirmed = implied({name: one for name, one in current.items() if one.decision}, terms)
    settled = {name for name, _ in confirmed if terms[name].scale is not Scale.MULTIPLE}
    if not settled:
        return current
    return {
        name: one
        for name, one in current.items()
        if one.decision
        or all(pair[0] not in settled or pair in confirmed for pair in implied({name: one}, terms))
    }


def is_doubtful(proposal: Proposal) -> bool:
    """Whether another value came close, or the model is unsure."""
    limit = proposal.unsure_below or LEAST_SURE_PROBABILITY
    unsure = proposal.probability is not None and proposal.probability < limit
    return bool(proposal.values) and (unsure or bool(proposal.runner_up))


def implied(answers: Mapping[str, Answer], terms: Mapping[str, Term]) -> list[Pair]:
    """The answers' values, then every broader one. Numbers are left out."""
    pairs = [(name, value) for name, answer in answers.items() for value in answer.values]
    known = []
    for name, value_name in pairs:  # The list grows as broader values are found.
        for value in terms[name].values if name in terms else ():
            if value.name == value_name:
                known.append((name, value_name))
                pairs += [pair for pair in map(as_pair, value.broader) if pair not in pairs]
    return known


def as_pair(broader: str) -> Pair:
    term, _, value = broader.partition("=")
    return term, value
