"""How many of liver-ct's answers stay the same across repeat scans, and from a mask to our own outline.

python Testing/Benchmarks/liver_repeatability.py DATA

Numbers are left out. An answer that is given on one side only counts as changed.

The limits for a rim, a pool of fluid and `subcapsular` were chosen with these scans in view. Most changes of
measured terms come from lesions that cross 10 mm. The repeat scans' lesions are noisy, and lie near the limit
between round and ovoid.
"""

import sys
from collections import Counter
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np

import vst_annotator as vst
from vst_annotator.cohort.follow_up.pairing import propose_pairs
from vst_annotator.errors import VSTError
from vst_annotator.outlines.prompts import AxisPrompt, BoxPrompt
from vst_annotator.packs.models import learned_terms
from vst_annotator.packs.prompting import outline_lesion
from vst_annotator.packs.subject import Subject
from vst_annotator.packs.vocabulary import Scale

sys.path.append(str(Path(__file__).parents[1]))
from support.real_livers import REPEAT_SCANS, real_liver, scan_names

PACK = vst.load_pack("liver-ct")
LEAST_LONG_AXIS_MM = 10


class Tally:
    def __init__(self):
        self.compared, self.same, self.both, self.count = Counter(), Counter(), Counter(), 0
        self.values = {term: set() for term in PACK.terms}

    def add(self, first, second):
        for term in first:
            if PACK.terms[term].scale is not Scale.NUMBER and (first[term] or second[term]):
                self.compared[term] += 1
                self.same[term] += first[term] == second[term]
                self.both[term] += bool(first[term] and second[term])
                self.values[term] |= {first[term], second[term]} - {""}

    def show(self, title):
        learned = set(learned_terms(PACK))
        measured = self.compared.keys() - learned
        groups = {
            "all terms": self.compared.keys(),
            "learned": learned,
            "measured": measured,
            "measured, less those with one value throughout": {
                t for t in measured if len(self.values[t]) > 1
            },
        }
        print(title)
        for name, terms in groups.items():
            same, compared, both = (
                sum(each[t] for t in terms) for each in (self.same, self.compared, self.both)
            )
            print(f"  {name}: {same / compared:.1%} of {compared}; {same / both:.1%} where both are answered")
        for term, compared in self.compared.items():
            if self.same[term] < compared:
                print(f"    {term}: {self.same[term]} of {compared}; both answered in {self.both[term]}")


def values_of(answers):
    return {term: answer.value for term, answer in answers.items()}


def repeat_scans(data):
    reports, tally = [vst.annotate(real_liver(data, name), PACK) for name in REPEAT_SCANS], Tally()
    for earlier, later in combinations(reports, 2):
        tally.add(values_of(earlier.answers), values_of(later.answers))
        old, new = ({lesion.id: lesion for lesion in report.lesions} for report in (earlier, later))
        for pair in propose_pairs(earlier, later).pairs:
            if len(pair.earlier) == len(pair.current) == 1:
                tally.count += 1
                tally.add(values_of(old[pair.earlier[0]].answers), values_of(new[pair.current[0]].answers))
    tally.show(f"Repeat scans, {tally.count} pairs of lesions")


def own_outlines(data):
    tallies = {"axis": Tally(), "box": Tally()}
    for name in scan_names(data):
        case = real_liver(data, name)
        for lesion, finding in zip(case.lesions, vst.annotate(case, PACK).lesions, strict=True):
            if (finding.measurements.long_axis_mm or 0) < LEAST_LONG_AXIS_MM:
                continue
            corners = np.array([lesion.region.start, lesion.region.stop]) - 0.5
            prompts = AxisPrompt(finding.measurements.long_axis), BoxPrompt(case.image.grid.to_world(corners))
            for prompt in prompts:
                tallies[prompt.kind].count += 1
                tallies[prompt.kind].add(values_of(finding.answers), redrawn(case, lesion, prompt))
    for kind, tally in tallies.items():
        tally.show(f"From the mask to our outline from its {kind}, {tally.count} lesions")


def redrawn(case, lesion, prompt):
    """The answers with that one lesion outlined from the prompt; none if no lesion is found."""
    others = tuple(other for other in case.lesions if other is not lesion)
    try:
        ours = outline_lesion(replace(case, lesions=others), prompt, PACK).lesion()
    except VSTError:
        return dict.fromkeys(PACK.terms, "")
    proposals = Subject(replace(case, lesions=(ours, *others)), PACK).of(ours).proposals()
    return {term: proposal.value for term, proposal in proposals.items()}


if __name__ == "__main__":
    repeat_scans(Path(sys.argv[1]))
    own_outlines(Path(sys.argv[1]))
