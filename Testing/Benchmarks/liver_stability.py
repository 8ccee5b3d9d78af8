"""How many of liver-ct's learned terms get an answer on real lesions, and keep it when an outline grows.

python Testing/Benchmarks/liver_stability.py DATA
"""

import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

from scipy import ndimage

import vst_annotator as vst
from vst_annotator.case.case import Lesion
from vst_annotator.case.geometry import Region
from vst_annotator.organs.liver.roles import Role
from vst_annotator.packs.models import learned_terms
from vst_annotator.packs.subject import Subject

CROSS = ndimage.generate_binary_structure(3, 1)
GROWTHS = {"a pixel in plane": CROSS[1:2], "a voxel in 3D": CROSS}


def dilated(case, lesion, structure):
    box = lesion.region.padded_box(case.image.grid, case.image.grid.spacing_mm)
    voxels = ndimage.binary_dilation(lesion.region.within(box), structure)
    larger = Lesion.of(Region.of(voxels, [axis.start for axis in box]))
    lesions = tuple(larger if other is lesion else other for other in case.lesions)
    return replace(
        case, lesions=lesions, anatomy={Role.LIVER: Region.union(case.organ, larger.region)}
    ), larger


def main(data):
    pack, asked, answers, kept = vst.load_pack("liver-ct"), 0, Counter(), Counter()
    terms = learned_terms(pack)
    for image in sorted(data.glob("liver-ct/*_ct.nrrd")):
        mask = image.with_name(image.name.replace("_ct", "_seg"))
        case = vst.read_case(image, [mask], roles=["liver=1", "lesion=2"], phase="portal")
        for lesion in case.lesions:
            subject = Subject(case, pack).of(lesion)
            if subject.proposal("shape").reason.startswith("Too small"):
                continue
            said = {term: value for term in terms if (value := subject.proposal(term).value)}
            asked += len(terms)
            answers.update(said.items())
            for growth, structure in GROWTHS.items():
                other, larger = dilated(case, lesion, structure)
                again = Subject(other, pack).of(larger)
                kept[growth] += sum(again.proposal(term).value == value for term, value in said.items())
    print(f"{asked // len(terms)} lesions; {answers.total()} of {asked} terms answered")
    for growth, count in kept.items():
        print(f"Grown by {growth}: {count / answers.total():.1%} of the answers stay")
    for (term, value), count in sorted(answers.items()):
        print(f"  {term} {value}: {count}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
