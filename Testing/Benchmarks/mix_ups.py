"""Whether right inputs get their answers, and how many of the mix-ups that are made from them are caught.

The limits were chosen on some patients; the counts for them and for the others are given apart.
Usage: python Testing/Benchmarks/mix_ups.py DATA

Errors on the other patients led to changes in three checks: for loose masks, for another patient's mask, and
the limit of -700 HU. The liver scans include several copies and studies of some patients.
"""

import csv
import sys
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import permutations
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

sys.path.append(str(Path(__file__).parents[1]))
from Models import liver_orientation
from support import mix_ups
from vst_annotator.case.assembly import for_organ
from vst_annotator.case.case import Phase
from vst_annotator.case.geometry import Region
from vst_annotator.case.hounsfield import require_hounsfield
from vst_annotator.errors import NotAssessable
from vst_annotator.io.cases import read_case
from vst_annotator.measure.morphology import dilate, erode
from vst_annotator.measure.patch import Patch
from vst_annotator.organs.liver.anatomy.orientation import require_upright
from vst_annotator.organs.liver.anatomy.phases import study_shifts
from vst_annotator.organs.liver.roles import LIVER
from vst_annotator.organs.lung.roles import LUNG
from vst_annotator.packs.mix_ups import require_no_mix_up, require_organs_lesion

COUNTS = defaultdict(Counter)
RESCALES = {
    "intercept applied twice": lambda voxels: voxels.astype(np.int32) - 1024,
    "values × 10": lambda voxels: voxels.astype(np.int32) * 10,
}


def count(name, tuning, check, *arguments):
    try:
        check(*arguments)
    except NotAssessable as reason:
        COUNTS[name][tuning, "stopped"] += 1
        if name.startswith("Right"):
            print(f"Stopped. {name}: {getattr(arguments[0], 'id', '')}. {reason}", file=sys.stderr)
    else:
        if name.startswith("Masks"):
            print(f"Missed. {name}: {arguments[0].id}", file=sys.stderr)
    COUNTS[name][tuning, "all"] += 1


def check_case(case, organ=LIVER):
    """What every term that rests on HU must pass, for each lesion."""
    case = for_organ(case, organ)
    require_hounsfield(case.image)
    require_no_mix_up(case)
    for lesion in case.lesions:
        require_organs_lesion(Patch(case, lesion))


def check_aligned(case):
    require_no_mix_up(case)
    if any(shift is None for shift in study_shifts(case).values()):
        raise NotAssessable("Not aligned.")


def with_liver(case, change):
    liver = change(mix_ups.whole_array(case, case.organ), case.image.grid.spacing_mm)
    return replace(case, anatomy={"liver": Region.union(Region.of(liver), case.lesions[0].region)})


def liver_masks(data):
    for path, tuning in mix_ups.liver_scans(data):
        case = mix_ups.read_scan(path)
        other = mix_ups.read_scan(data / "lits/abdomens" / stranger(case, tuning))
        count("Right: liver scans", tuning, check_case, case)
        count("Right: no liver mask", tuning, check_case, replace(case, anatomy={}))
        count("Right: one lesion outlined", tuning, check_case, replace(case, lesions=case.lesions[:1]))
        count(
            "Right: liver 4 mm loose", tuning, check_case, with_liver(case, lambda *liver: dilate(*liver, 4))
        )
        count(
            "Right: liver 4 mm tight", tuning, check_case, with_liver(case, lambda *liver: erode(*liver, 4))
        )
        for name, wrong in mix_ups.wrong_masks(case, other):
            count(f"Masks {name}", tuning, check_case, wrong)
            if wrong.lesions and not name.startswith("shifted"):
                count(f"No liver mask; lesions {name}", tuning, check_case, replace(wrong, anatomy={}))
        count("Roles swapped", tuning, check_case, mix_ups.read_scan(path, ("liver=2", "lesion=1")))
        for name, change in RESCALES.items():
            count(f"Liver scans, {name}", tuning, check_case, mix_ups.with_values(case, change))
        if path.parent.name == "abdomens":
            study = replace(
                case, phase=Phase.PORTAL, other_phases={Phase.DELAYED: mix_ups.laid_over(other, case)}
            )
            count("Another patient's phase", tuning, check_aligned, study)
            count("Another patient's phase; no liver mask", tuning, check_aligned, replace(study, anatomy={}))


def stranger(case, tuning):
    names = ("lits_002", "lits_016") if tuning else ("lits_003", "lits_018")
    return f"{names[case.id.endswith(names[0])]}_ct.nrrd"


def crops(data):
    for row in rows(data / "deeplesion" / "labels.csv"):
        case = mix_ups.read_scan(data / "deeplesion" / row["folder"] / f"{row['id']}_ct.nrrd", ())
        tuning = row["split"] == "train"
        if row["folder"] != "liver":
            count("DeepLesion's other organs, liver pack", tuning, check_case, case)
            continue
        count("Right: DeepLesion's liver lesions", tuning, check_case, case)
        for name, change in RESCALES.items():
            count(f"DeepLesion, {name}", tuning, check_case, mix_ups.with_values(case, change))
    folder = data / "lung-nodules"
    for row in rows(folder / "labels.csv"):
        case = read_case(folder / row["image"], [folder / row["mask"]], split=False, case_id=row["case_id"])
        tuning = row["fold"] == "0"
        count("Right: lung nodules", tuning, check_case, case, LUNG)
        count("Lung nodules, liver pack", tuning, check_case, case)
        for name, change in RESCALES.items():
            count(f"Lung nodules, {name}", tuning, check_case, mix_ups.with_values(case, change), LUNG)


def rows(path):
    with path.open(encoding="utf-8") as table:
        return list(csv.DictReader(table))


def phases(data):
    """The one study in three phases, under each assignment of their names."""
    names = (Phase.UNENHANCED, Phase.ARTERIAL, Phase.PORTAL)
    for scans in [*permutations(names), *(("unenhanced", twice, twice) for twice in names[1:])]:
        for case in mix_ups.real_study(data, dict(zip(names, scans, strict=True))):
            name = "Right: three phases" if scans == names else "Phases swapped, or one given twice"
            count(name, True, check_aligned, case)


def orientations(data):
    """Each liver is judged by a model that was fitted to the others."""
    livers = liver_orientation.livers(data)
    moments = liver_orientation.tilted_moments(livers)
    turns = {
        "Right: upright livers": np.eye(3),
        "Liver mirrored": np.diag([-1, 1, 1]),
        "Liver back to front": np.diag([1, -1, 1]),
        "Liver upside down": np.diag([1, 1, -1]),
        **{
            f"Liver turned by {degrees}° about {name}": Rotation.from_euler(axis, degrees, True).as_matrix()
            for axis, name, degrees in (("x", "L", 180), ("y", "P", 180), ("z", "S", 180), ("z", "S", 90))
        },
    }
    for index, (liver, grid) in enumerate(livers):
        model = liver_orientation.fit(np.delete(moments, index, axis=0))
        for name, turn in turns.items():
            steps_mm = tuple(map(tuple, np.array(grid.steps_mm) @ turn))
            count(name, True, require_upright, liver, replace(grid, steps_mm=steps_mm), model)


def main(data):
    for part in (liver_masks, crops, phases, orientations):
        part(data)
    print("| Input | Stopped, of the patients that the limits were chosen on | Stopped, of the others |")
    for name, counts in sorted(COUNTS.items()):
        cells = [f"{counts[tuning, 'stopped']} of {counts[tuning, 'all']}" for tuning in (True, False)]
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
