"""Every test here also checks that a rule reads only what it declares, which loading a pack relies on."""

import pytest

from vst_annotator.packs import subject as subject_module
from vst_annotator.packs.rules import find_rule, reads_of
from vst_annotator.packs.subject import Subject


@pytest.fixture(autouse=True)
def undeclared_reads_fail(monkeypatch):
    running = []  # The name and the declared reads of each rule under way, the innermost last.

    def watched_rule(name):
        def run(*arguments, **settings):
            declared = reads_of(name, settings)
            running.append((name, {*declared.required, *declared.optional}))
            try:
                return find_rule(name)(*arguments, **settings)
            finally:
                running.pop()

        return run

    def require_declared(read):
        if running:
            name, declared = running[-1]
            assert read in declared, f"The rule {name} reads {read!r} without declaring it."

    class WatchedThresholds(dict):
        def __getitem__(self, threshold):
            require_declared(f"{self.term}.{threshold}")
            return super().__getitem__(threshold)

    def watched_thresholds(subject, term):
        watched = WatchedThresholds(thresholds(subject, term))
        watched.term = term
        return watched

    def watched_proposal(subject, term):
        require_declared(term)
        return proposal(subject, term)

    proposal, thresholds = Subject.proposal, Subject.thresholds
    monkeypatch.setattr(subject_module, "find_rule", watched_rule)
    monkeypatch.setattr(Subject, "proposal", watched_proposal)
    monkeypatch.setattr(Subject, "thresholds", watched_thresholds)
