"""The slow half of an update. It touches only the Case and the Pack, so it can run in a thread."""

from collections.abc import Container, Iterator
from dataclasses import dataclass, field, replace

from vst_annotator.case.case import Case
from vst_annotator.learning.learners import DEFAULT_LEARNER, OWN_FAMILIES, default_families
from vst_annotator.packs.flags import flags, flags_of
from vst_annotator.packs.models import learned_terms, model_families, model_of
from vst_annotator.packs.organ_checks import Flag
from vst_annotator.packs.pack import Pack
from vst_annotator.packs.proposal import Proposal
from vst_annotator.packs.subject import Subject
from vst_annotator.packs.vocabulary import Scale
from vst_annotator.registry import COUNTING_RULES
from vst_annotator.reports.candidates import find_candidates, with_candidates
from vst_annotator.reports.report import Answer, Candidate, Report, Status
from vst_annotator.review.decisions import (
    WHOLE_CASE,
    answers_of,
    reopen_remeasured,
    with_answers,
    with_finding,
)
from vst_annotator.review.progress import has_decisions, is_pending


@dataclass(frozen=True, eq=False)
class Result:
    """Of one lesion or the whole case: proposals with flags, flags alone, features, or candidates."""

    case: Case
    pack: Pack
    lesion_id: str
    proposals: dict[str, Proposal] = field(default_factory=dict)
    features: dict[str, float] = field(default_factory=dict)
    flags: tuple[Flag, ...] | None = None
    candidates: tuple[Candidate, ...] | None = None

    @property
    def alters_report(self) -> bool:
        return bool(self.proposals or self.features) or self.candidates is not None


def compute_proposals(report: Report, case: Case, pack: Pack) -> Iterator[Result]:
    """What is out of date, a lesion at a time. The case's lesions carry the report's IDs."""
    whole = Subject(case, pack)
    for finding, lesion in zip(report.lesions, case.lesions, strict=True):
        if is_pending(finding.answers):
            subject = whole.of(lesion)
            yield Result(case, pack, finding.id, subject.proposals(), flags=flags_of(subject.features.patch))
    if is_pending(report.answers):
        yield Result(case, pack, WHOLE_CASE, whole.proposals())


def compute_candidates(report: Report, case: Case, pack: Pack) -> Iterator[Result]:
    """The search runs once, and again only if the image, the anatomy or the pack has changed."""
    if not report.searched and (candidates := find_candidates(case, pack)) is not None:
        yield Result(case, pack, WHOLE_CASE, candidates=candidates)


def compute_features(report: Report, case: Case, pack: Pack) -> Iterator[Result]:
    """The features of each reviewed lesion that lacks them."""
    whole = Subject(case, pack)
    for finding, lesion in zip(report.lesions, case.lesions, strict=True):
        if has_decisions(finding) and not finding.features and not finding.dismissed:
            features = whole.of(lesion).features
            features.compute((*model_families(pack), *default_families(learner_for(pack))))
            yield Result(case, pack, finding.id, features=features.values)


def learner_for(pack: Pack) -> str:
    """The default, unless the pack's models need features of their own, as those of whole pictures do."""
    learners = (model_of(pack, term).learner for term in learned_terms(pack))
    return next((name for name in learners if name in OWN_FAMILIES), DEFAULT_LEARNER)


def compute_flags(case: Case, pack: Pack, known: Container[str]) -> Iterator[Result]:
    for lesion in case.lesions:
        if lesion.id not in known:
            yield Result(case, pack, lesion.id, flags=flags(case, lesion))


def take(report: Report, result: Result) -> Report:
    """The report with a result in it. Decisions that were made meanwhile stay."""
    if result.candidates is not None:
        return with_candidates(report, result.candidates)
    if result.features:
        return with_finding(
            report, result.lesion_id, lambda finding: replace(finding, features=result.features)
        )
    if result.flags is not None:
        texts = tuple(flag.text for flag in result.flags)
        report = with_finding(report, result.lesion_id, lambda finding: replace(finding, flags=texts))
    answers = answers_of(report, result.lesion_id)
    changed = {term: renewed(answers[term], proposal) for term, proposal in result.proposals.items()}
    counts = counting_terms(result.pack)
    numbers = [term for term in changed if term in counts or report.terms[term].scale is Scale.NUMBER]
    return reopen_remeasured(with_answers(report, result.lesion_id, changed), result.lesion_id, numbers)


def counting_terms(pack: Pack) -> list[str]:
    """The terms whose proposals change when any lesion is added or taken away."""
    return [name for name, step in pack.manifest.predictors.items() if step.rule in COUNTING_RULES]


def renewed(answer: Answer, proposal: Proposal) -> Answer:
    decision = answer.decision
    # "Accepted" beside another proposal would vouch for words that the reader never saw.
    if decision and decision.status is Status.ACCEPTED and set(decision.values) != set(proposal.values):
        decision = replace(decision, out_of_date=True)
    return Answer(proposal, decision)
