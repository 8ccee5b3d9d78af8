"""The Couinaud segments and the lobe in which a lesion lies."""

from dataclasses import replace

import numpy as np

from vst_annotator.memo import memoised
from vst_annotator.organs.liver.anatomy.capsule import liver_part
from vst_annotator.organs.liver.couinaud import SEGMENT_NAMES, liver_segments
from vst_annotator.packs.proposal import Proposal, Source
from vst_annotator.packs.rules import reads
from vst_annotator.packs.rules.answers import following, settings_of
from vst_annotator.packs.subject import Subject
from vst_annotator.packs.vocabulary import Term
from vst_annotator.words import listed

ESTIMATOR = "couinaud"
LOBES = {"caudate": [0], "left": [1, 2, 3], "right": [4, 5, 6, 7]}  # Indices into SEGMENT_NAMES.


@reads("segments_reached.least_share")
def main_segment(subject: Subject, term: Term, *, runner_up_probability: float) -> Proposal:
    shares, probabilities = _shares_and_probabilities(subject)
    main = int(shares.argmax())
    others = [SEGMENT_NAMES[index] for index in _reached(subject) if index != main]
    evidence = f"{shares[main]:.0%} of it lies in {SEGMENT_NAMES[main]}"
    evidence += f"; it reaches {listed(others)}." if others else "."
    second = int(np.where(np.arange(len(shares)) == main, -1, probabilities).argmax())
    runner_up = SEGMENT_NAMES[second] if probabilities[second] >= runner_up_probability else ""
    if runner_up and runner_up not in others:
        evidence += f" The border with {runner_up} is close."
    proposal = Proposal((SEGMENT_NAMES[main],), evidence, Source.MEASURED, runner_up=runner_up)
    return sourced(subject, proposal, probabilities[main])


@reads("segment")
def lobe(subject: Subject, term: Term) -> Proposal:
    segment = subject.answer("segment")
    name = next(name for name, members in LOBES.items() if SEGMENT_NAMES.index(segment) in members)
    proposal = following(subject.proposal("segment"), name, f"Follows from segment {segment}.")
    if proposal.model != ESTIMATOR:
        return proposal
    _, probabilities = _shares_and_probabilities(subject)
    return replace(proposal, probability=_rounded(probabilities[LOBES[name]].sum()))


@reads("segments_reached.least_share")
def segments_reached(subject: Subject, term: Term, *, least_share: float) -> Proposal:
    shares, _ = _shares_and_probabilities(subject)
    reached = _reached(subject)
    evidence = listed(f"{shares[index]:.0%} in {SEGMENT_NAMES[index]}" for index in reached)
    values = tuple(SEGMENT_NAMES[index] for index in sorted(reached))
    return sourced(subject, Proposal(values, f"{evidence}.", Source.MEASURED))


def sourced(subject: Subject, proposal: Proposal, probability: float | None = None) -> Proposal:
    """An answer that rests on estimated segments is a model's, and says so."""
    if not liver_segments(subject.case).estimated:
        return proposal
    return replace(
        proposal,
        evidence=f"{proposal.evidence} Segments are estimated from the liver's outline.",
        source=Source.MODEL,
        model=ESTIMATOR,
        probability=None if probability is None else _rounded(probability),
    )


@memoised
def _shares_and_probabilities(subject: Subject) -> tuple[np.ndarray, np.ndarray]:
    return liver_segments(subject.case).shares_and_probabilities(liver_part(subject.features.patch))


def _reached(subject: Subject) -> list[int]:
    """The segments that hold a fair share of the lesion, the largest first."""
    shares, _ = _shares_and_probabilities(subject)
    least = min(settings_of(subject, "segments_reached")["least_share"], shares.max())
    return [int(index) for index in np.argsort(-shares, kind="stable") if shares[index] >= least]


def _rounded(probability: float) -> float:
    return min(1.0, round(float(probability), 3))


RULES = (main_segment, lobe, segments_reached)
