"""Asking a pack about a case or one of its lesions. Everything is worked out once, when first needed."""

from __future__ import annotations

from vst_annotator.case.case import Case, Lesion
from vst_annotator.errors import NotAssessable, PackError
from vst_annotator.features.extraction import Features
from vst_annotator.packs.mix_ups import require_no_mix_up, require_organs_lesion
from vst_annotator.packs.pack import Pack
from vst_annotator.packs.proposal import Proposal
from vst_annotator.packs.rules import find_rule
from vst_annotator.packs.storage import is_builtin
from vst_annotator.packs.vocabulary import Scope
from vst_annotator.words import counted

LEAST_VOXELS = 3
# What a rule raises when a pack gives it a threshold that is missing or absurd.
_MISFIT = (LookupError, ArithmeticError, ValueError, TypeError, RecursionError)


class Subject:
    """What a rule is asked about: a whole case or, through `of`, one of its lesions."""

    def __init__(self, case: Case, pack: Pack) -> None:
        self.case = case
        self.pack = pack
        self._whole = self
        self._features: Features | None = None
        self._proposals: dict[str, Proposal] = {}
        self._objections: dict[str, str] = {}
        self._asking: list[str] = []

    def of(self, lesion: Lesion) -> Subject:
        subject = Subject(self.case, self.pack)
        subject._whole = self._whole
        subject._features = Features(self.case, lesion)
        return subject

    @property
    def features(self) -> Features:
        if self._features is None:
            raise PackError(f"Pack {self.pack.manifest.name!r} asks a lesion's question of the whole case.")
        return self._features

    @property
    def lesion(self) -> Lesion:
        return self.features.patch.lesion

    def answer(self, term: str) -> str:
        """Another term's proposed value, for a rule that follows from it."""
        proposal = self.proposal(term)
        if not proposal.values:
            raise NotAssessable(proposal.reason)
        return proposal.value

    def thresholds(self, term: str) -> dict[str, float]:
        """Another term's, so that the pack states each threshold once."""
        return self.pack.manifest.predictors[term].all_thresholds

    def proposal(self, term: str) -> Proposal:
        if term not in self.pack.terms:
            raise PackError(
                f"Pack {self.pack.manifest.name!r} refers to {term!r}, which is none of its terms."
            )
        if self.pack.terms[term].scope is Scope.CASE and self is not self._whole:
            return self._whole.proposal(term)
        if term in self._asking:
            circle = " → ".join([*self._asking[self._asking.index(term) :], term])
            raise PackError(f"In pack {self.pack.manifest.name!r}, {term!r} follows from itself: {circle}.")
        if term not in self._proposals:
            self._asking.append(term)
            try:
                self._proposals[term] = self._propose(term)
            except NotAssessable as reason:
                self._proposals[term] = Proposal.not_assessed(str(reason))
            except _MISFIT as error:
                if is_builtin(self.pack.folder):
                    raise  # The fault is ours.
                raise PackError(
                    f"Pack {self.pack.manifest.name!r} cannot answer {term!r} ({error!r}). "
                    "Check the settings of that term, and of those that it rests on."
                ) from error
            finally:
                self._asking.pop()
        return self._proposals[term]

    def proposals(self) -> dict[str, Proposal]:
        """A proposal for each term of this subject's scope, in the vocabulary's order."""
        scope = Scope.CASE if self is self._whole else Scope.LESION
        return {name: self.proposal(name) for name, term in self.pack.terms.items() if term.scope is scope}

    def _propose(self, term: str) -> Proposal:
        if self is not self._whole and (count := self.lesion.region.count) < LEAST_VOXELS:
            raise NotAssessable(f"Too small ({counted(count, 'voxel')}).")
        predictor = self.pack.manifest.predictors[term]
        require_no_mix_up(self.case)
        # An outline has its size whichever organ it lies in.
        if self is not self._whole and self.pack.organ and not predictor.rule.startswith("size."):
            require_organs_lesion(self.features.patch)
        for name in predictor.needs:
            if reason := self._objection(name):
                raise NotAssessable(reason)
        proposal = find_rule(predictor.rule)(self, self.pack.terms[term], **predictor.settings)
        if strays := [value for value in proposal.values if not self.pack.terms[term].allows(value)]:
            raise PackError(
                f"In pack {self.pack.manifest.name!r}, the rule {predictor.rule} answers {strays[0]!r}, "
                f"which is not a value of {term!r}. Add it to the vocabulary, or choose another rule."
            )
        return proposal

    def _objection(self, name: str) -> str:
        """Why a check fails, or nothing."""
        if name not in self._objections:
            check = self.pack.manifest.checks[name]
            try:
                find_rule(check.rule)(self, **check.settings)
                self._objections[name] = ""
            except NotAssessable as reason:
                self._objections[name] = str(reason)
        return self._objections[name]
