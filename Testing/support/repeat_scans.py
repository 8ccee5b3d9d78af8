"""Scans of data/lits that show one patient several times, and which of their lesions are the same.

The identities are model-labelled, from pictures of each lesion. A letter is one lesion. Lesions are in a
report's order, and two letters stand for one outline around two lesions that touch.
"""

from dataclasses import replace

from support.reads import small_pack
from vst_annotator.io.cases import read_case
from vst_annotator.review.session import Reading

FIVE_SCANS = {
    6: "A B C D E F G",
    7: "AC B D E F G",
    8: "A B C E D G",  # F is not outlined.
    9: "AC B F E D G",
    10: "AC B E D G F",
}
# Scan 1 has two small lesions, 15 mm apart, where scan 0 has one. Nothing says which it is.
TWO_SCANS = {0: "A B C D E F G ? I J K", 1: "A B D E C L G F I K ? ?"}


def labelled_reports(data, scans):
    """By scan, a report whose lesions bear their letters as names."""
    reports = {}
    for number, letters in scans.items():
        stem = data / ("lits/livers" if number else "liver-ct") / f"lits_{number:03}"
        case = read_case(f"{stem}_ct.nrrd", [f"{stem}_seg.nrrd"], roles=["liver=1", "lesion=2"])
        report = Reading.start(case, small_pack()).report
        named = zip(report.lesions, letters.split(), strict=True)
        reports[number] = replace(report, lesions=tuple(replace(one, name=name) for one, name in named))
    return reports


def verdicts(pairs, earlier, current):
    """For each lesion of both reports, whether it has exactly its true partners, or truly none."""
    found = []
    for ours, theirs, side, other_side in (
        (earlier, current, "earlier", "current"),
        (current, earlier, "current", "earlier"),
    ):
        for lesion in (one for one in ours.lesions if one.name != "?"):
            truth = {one.id for one in theirs.lesions if set(one.name) & set(lesion.name)}
            own = (pair for pair in pairs if lesion.id in getattr(pair, side))
            found.append({name for pair in own for name in getattr(pair, other_side)} == truth)
    return found
