"""Answering a term from its trained model."""

from dataclasses import replace

import numpy as np

from vst_annotator.errors import NotAssessable
from vst_annotator.features.family import family_name
from vst_annotator.learning.explanation import explain, explain_novelty
from vst_annotator.packs.models import model_of
from vst_annotator.packs.proposal import Proposal, Source
from vst_annotator.packs.rules import find_rule, reads
from vst_annotator.packs.subject import Subject
from vst_annotator.packs.vocabulary import Term

_CLOSE = 0.5  # A runner-up is named if it is at least this share as likely as the answer.


@reads(optional=["{defers_to}", "{checked_against}"])
def predict(
    subject: Subject,
    term: Term,
    simulated: bool = False,
    model_labelled: bool = False,
    novelty_limit: float = 1.0,
    unsure_below: float = 0.0,
    caveat: str = "",
    defers_to: str = "",
    checked_against: str = "",
) -> Proposal:
    """A `novelty_limit` of 1 refuses almost nothing like the training set; 2 allows twice the distance.

    `unsure_below` is the probability under which an answer is marked, where the usual one does not suit.
    `defers_to` names a term that shares some values and chooses among them, so the two never disagree.
    `checked_against` names what an answer must not contradict: "size" or "shape", as in `consistency`.
    `caveat` is added to the evidence. `simulated` and `model_labelled` say what the model learned from, and
    reports repeat that.
    """
    proposal, chances = _predict(subject, term, novelty_limit)
    if unsure_below:
        is_sure = (proposal.probability or 0) >= unsure_below
        proposal = replace(
            proposal, unsure_below=unsure_below, runner_up="" if is_sure else proposal.runner_up
        )
    if checked_against and (conflict := find_rule(f"consistency.{checked_against}")(subject, proposal.value)):
        # The model has no probability for what it did not say. Its own answer stays, as the close second.
        value = max(conflict.instead, key=lambda each: chances.get(each, 0))
        proposal = Proposal(
            (value,), conflict.evidence, Source.MODEL, proposal.model, runner_up=proposal.value
        )
    proposal = replace(proposal, simulated=bool(simulated), model_labelled=bool(model_labelled))
    if (other := subject.pack.terms.get(defers_to)) and proposal.value in other.value_names:
        chosen = subject.proposal(defers_to)
        proposal = chosen if chosen.value in term.value_names else proposal
    return replace(proposal, evidence=f"{proposal.evidence} {caveat}".rstrip())


def _predict(subject: Subject, term: Term, novelty_limit: float) -> tuple[Proposal, dict[str, float]]:
    """The model's own answer, and its probability for each value."""
    model, features = model_of(subject.pack, term.name), subject.features
    features.compute(dict.fromkeys(map(family_name, model.features)))
    image, tissue = subject.case.image, subject.case.organ_type.reference_tissue
    inputs = np.array([[features.values.get(name, np.nan) for name in model.features]])
    if (lacking := np.flatnonzero(model.lacking(inputs))).size:
        raise NotAssessable(features.missing[model.features[lacking[0]]])
    said = model.predict(inputs, novelty_limit)
    if not said.answered[0]:
        raise NotAssessable(explain_novelty(model, inputs[0], image, tissue))
    chances, chosen = said.probabilities[0], said.chosen[0]
    best = int(np.where(chosen, chances, -1).argmax())
    rival = int(np.where(chosen, -1 - chances, chances).argmax())
    close = not chosen[rival] and chances[rival] >= _CLOSE * chances[best]
    evidence = explain(model, inputs[0], best, rival, image, tissue, features.values, term.name)
    if chances[rival] > chances[best] and not chosen[rival]:
        evidence += (
            f" Named as the rarer value, though {model.values[rival]} is likelier ({chances[rival]:.0%})."
        )
    proposal = Proposal(
        values=tuple(model.values[index] for index in np.flatnonzero(chosen)),
        evidence=evidence,
        source=Source.MODEL,
        model=model.learner,
        probability=round(float(said.confidence[0]), 3),
        score=None if said.scores is None else round(float(said.scores[0]), 3),
        runner_up=model.values[rival] if close else "",
    )
    return proposal, dict(zip(model.values, chances.tolist(), strict=True))


RULES = (predict,)
