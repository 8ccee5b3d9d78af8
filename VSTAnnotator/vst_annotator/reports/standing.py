"""Which answers hold now, and what follows from them by the vocabulary's hierarchy."""

from collections.abc import Mapping

from vst_annotator.measure.axes import rules_out
from vst_annotator.packs.proposal import Proposal
from vst_annotator.packs.vocabulary import Scale, Term
from vst_annotator.reports.report import Answer, Status
from vst_annotator.reports.size import AXIS_TERMS, is_readers_length

LEAST_SURE_PROBABILITY = 0.7
SHAPE = "shape"

Pair = tuple[str, str]  # A term and one of its values.


def standing_answers(answers: Mapping[str, Answer], terms: Mapping[str, Term]) -> dict[str, Answer]:
    """Those that have a value, less what is out of date and the proposals that a decision contradicts.

    A reader who moves a lesion to segment VI has overruled the proposal "left lobe" too.
    """
    current = {
        name: one for name, one in answers.items() if one.values and one.status is not Status.OUT_OF_DATE
    }
    if SHAPE in current and not current[SHAPE].decision and shape_is_overruled(current, terms):
        del current[SHAPE]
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


def shape_is_overruled(answers: Mapping[str, Answer], terms: Mapping[str, Term]) -> bool:
    """Whether a reader has measured axes that do not go with the shape, as in "30 × 12 mm, round"."""
    names = AXIS_TERMS.values()
    if not all(name in answers and answers[name].values for name in (SHAPE, *names)):
        return False
    if not all(
        terms[name].scale is Scale.NUMBER and terms[name].unit == terms["size"].unit for name in names
    ):
        return False
    long, short = (answers[name] for name in names)
    is_measured = is_readers_length(long) or is_readers_length(short)
    return is_measured and rules_out(answers[SHAPE].value, float(long.value), float(short.value))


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
