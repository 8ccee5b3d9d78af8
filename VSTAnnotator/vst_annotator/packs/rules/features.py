"""Answering a term from any one feature."""

from bisect import bisect_right

from vst_annotator.case.hounsfield import require_hounsfield
from vst_annotator.features.family import feature as declared_feature
from vst_annotator.features.family import present_name
from vst_annotator.packs.proposal import Proposal
from vst_annotator.packs.rules.answers import number, require_millimetres
from vst_annotator.packs.subject import Subject
from vst_annotator.packs.vocabulary import Term
from vst_annotator.words import raised


def compare(subject: Subject, term: Term, *, feature: str, limits: tuple[float, ...]) -> Proposal:
    """The term's first value below the first of the rising `limits`, its second from there on, and so on."""
    value, words = _measured(subject, feature)
    position = bisect_right(limits, value)
    bounds = [f"at least {limits[position - 1]:g}"] if position else []
    if position < len(limits):
        # The words may round the value up to the limit.
        bounds.append(f"{'just under' if round(value) == limits[position] else 'under'} {limits[position]:g}")
    band = f"{' and '.join(bounds)} {declared_feature(present_name(feature)).unit}".rstrip()
    return Proposal.measured(term.value_names[position], f"{words}, which is {band}.")


def report(subject: Subject, term: Term, *, feature: str, decimals: float = 0) -> Proposal:
    """The feature's own value, for a term that is a number."""
    value, words = _measured(subject, feature)
    return number(value, f"{words}.", int(decimals))


def _measured(subject: Subject, feature: str) -> tuple[float, str]:
    """The value and its words. Limits in HU or mm would mean nothing for an image in other units."""
    declared = declared_feature(feature := present_name(feature))
    if "HU" in declared.unit:
        require_hounsfield(subject.case.image)
    if "mm" in declared.unit or "ml" in declared.unit.lower():
        require_millimetres(subject)
    value = subject.features[feature]
    return value, raised(declared.describe(value, subject.case.organ_type.reference_tissue))


RULES = (compare, report)
