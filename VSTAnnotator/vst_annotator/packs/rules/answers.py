"""What the measured rules share: writing an answer, and asking for what it rests on."""

from dataclasses import replace

from vst_annotator.case.case import Phase
from vst_annotator.errors import NotAssessable
from vst_annotator.packs.proposal import Proposal
from vst_annotator.packs.subject import Subject


def number(value: float, evidence: str, decimals: int = 0) -> Proposal:
    return Proposal.measured(f"{round(value, decimals) + 0.0:.{decimals}f}", evidence)  # Never "-0".


def yes_no(holds: bool, evidence: str) -> Proposal:
    return Proposal.measured("yes" if holds else "no", evidence)


def presence(seen: bool, evidence: str) -> Proposal:
    return Proposal.measured("present" if seen else "absent", evidence)


def change(value: float, least: float, most: float, evidence: str) -> Proposal:
    """Where a quantity stands against its normal range."""
    word = "decreased" if value < least else "increased" if value > most else "normal"
    return Proposal.measured(word, evidence)


def following(basis: Proposal, value: str, evidence: str) -> Proposal:
    """An answer that follows from another, and so has its source: a model's guess is no measurement."""
    return replace(basis, values=(value,), evidence=evidence, runner_up="", score=None)


def settings_of(subject: Subject, term: str) -> dict[str, float]:
    """Another term's thresholds, so that the pack states each of them once."""
    return subject.thresholds(term)


def require_present(subject: Subject, term: str) -> None:
    """Stop a follow-up question whose finding was not seen."""
    if subject.answer(term) == "absent":
        raise NotAssessable(f"Does not apply: no {subject.pack.terms[term].label.lower()}.")


def require_millimetres(subject: Subject) -> None:
    if not subject.case.image.calibrated:
        raise NotAssessable("The picture has no pixel size; give one to measure in mm.")


def require_phase(subject: Subject, *phases: Phase) -> Phase:
    """The phase of the outlined scan, if it is one of `phases`."""
    stated = subject.case.phase
    if stated is None:
        raise NotAssessable("Needs the scan's phase to be stated.")
    if stated not in phases:
        raise NotAssessable(f"Needs the {' or '.join(phases)} phase; this is the {stated} phase.")
    return stated
