"""Update follows all that a report rests on, also once the report has been through a file."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from support.damage import SAMPLES
from support.reads import LEFT, RIGHT, A, outlined, scan, small_pack
from vst_annotator.case.case import Phase
from vst_annotator.errors import InputError
from vst_annotator.packs.storage import builtin_folder, load_pack
from vst_annotator.reports import json_format
from vst_annotator.reports.hashes import pack_hash, phase_hashes, voxels_hash
from vst_annotator.reports.report import Status
from vst_annotator.review.progress import is_pending
from vst_annotator.review.session import Reading

PLAIN = outlined(LEFT, RIGHT)
IMAGE = PLAIN.image


def unenhanced(seed):
    voxels = scan(seed)
    return replace(IMAGE, voxels=np.where(voxels > 0, voxels // 2, voxels))


OTHER = unenhanced(1)


def with_phase(image=OTHER, phase=Phase.UNENHANCED):
    return replace(PLAIN, phase=Phase.PORTAL, other_phases={phase: image})


def moved(by_mm):
    return replace(OTHER, grid=replace(IMAGE.grid, origin_mm=tuple(np.add(IMAGE.grid.origin_mm, by_mm))))


def one_voxel_brighter(image, where):
    voxels = image.voxels.copy()
    voxels[where] += 500
    return replace(image, voxels=voxels)


def reopened(case, pack, **fields):
    """A reading whose first lesion has an accepted density."""
    first = Reading.start(case, pack, A)
    first.finish()
    first.accept(first.report.lesions[0].id, "density")
    return Reading(replace(json_format.decode(json_format.encode(first.report)), **fields), A)


def is_renewed(reading, case, pack=None, **options):
    reading.update(case, pack or small_pack(), **options)
    return is_pending(reading.report.lesions[1].answers)


CHANGED = {
    "replaced": with_phase(unenhanced(2)),
    "one voxel": with_phase(one_voxel_brighter(OTHER, (3, 7, 11))),
    "moved": with_phase(moved(1)),
    "renamed": with_phase(phase=Phase.DELAYED),
    "main image": replace(with_phase(), image=one_voxel_brighter(IMAGE, (15, 30, 25))),
}


@pytest.mark.parametrize("change", CHANGED)
@pytest.mark.parametrize("lesions_only", [False, True])
def test_a_changed_image_renews_the_proposals_before_they_can_be_signed(change, lesions_only):
    reading = reopened(with_phase(), small_pack())
    assert is_renewed(reading, CHANGED[change], lesions_only=lesions_only)
    with pytest.raises(InputError, match="not computed yet"):
        reading.sign()
    fresh = Reading.start(CHANGED[change], small_pack()).report
    assert [one.measurements for one in reading.report.lesions] == [one.measurements for one in fresh.lesions]


def test_a_missing_phase_is_a_change_unless_the_report_was_opened_on_its_own_outlines():
    reading, bare = reopened(with_phase(), small_pack()), replace(with_phase(), other_phases={}, anatomy={})
    stored = reading.report
    assert not is_renewed(reading, bare, lesions_only=True)
    assert not is_renewed(reading, with_phase())
    assert reading.report == stored
    assert is_renewed(reading, replace(with_phase(), other_phases={}))


def test_what_was_computed_without_the_missing_inputs_is_renewed_when_they_come():
    reading, one_more = reopened(PLAIN, small_pack()), outlined(LEFT, RIGHT, np.roll(RIGHT, 20, axis=1))
    assert not is_renewed(reading, replace(one_more, anatomy={}), lesions_only=True)
    reading.finish()
    assert is_renewed(reading, one_more)


def test_the_type_of_the_values_and_the_rounding_of_a_header_are_no_change():
    assert voxels_hash(replace(IMAGE, voxels=scan().astype(np.float64))) == voxels_hash(IMAGE)
    assert voxels_hash(replace(IMAGE, voxels=scan() + 0.25)) != voxels_hash(IMAGE)
    assert phase_hashes(with_phase(moved(1e-6))) == phase_hashes(with_phase())


def test_an_edited_threshold_gives_the_new_answer_and_asks_for_the_accepted_one_again(tmp_path):
    folder = shutil.copytree(builtin_folder("liver-ct"), tmp_path / "pack")
    reading = reopened(PLAIN, load_pack(folder))
    assert not is_renewed(reading, PLAIN, load_pack("liver-ct"))
    manifest = json.loads((folder / "pack.json").read_bytes())
    settings = manifest["predictors"]["density"]["settings"]
    settings |= {name: 500 for name in settings if name.endswith("_hu")}
    (folder / "pack.json").write_text(json.dumps(manifest))
    assert is_renewed(reading, PLAIN, load_pack(folder))
    reading.finish()
    density = reading.report.lesions[0].answers["density"]
    assert (density.value, density.status) == ("hypodense", Status.OUT_OF_DATE)
    assert density.proposal.values != ("hypodense",)


def test_a_model_is_part_of_the_pack_and_its_card_is_not(tmp_path):
    folder = shutil.copytree(SAMPLES / "pack", tmp_path / "pack")
    before = pack_hash(load_pack(folder))
    (folder / "card.html").write_text("Another card")
    assert pack_hash(load_pack(folder)) == before
    shutil.copy(SAMPLES / "outlines/pack/models/class.npz", folder / "models/density.npz")
    assert pack_hash(load_pack(folder)) != before


def test_a_report_without_hashes_is_computed_again_once_and_keeps_its_decisions():
    reading = reopened(with_phase(), small_pack(), pack_hash="", voxels_hash="", phase_hashes={})
    stored = reading.report
    assert not is_renewed(reading, replace(with_phase(), other_phases={}, anatomy={}), lesions_only=True)
    assert reading.report == stored
    assert is_renewed(reading, with_phase())
    reading.finish()
    assert reading.report.lesions[0].answers == stored.lesions[0].answers
    assert not is_renewed(reading, with_phase())
