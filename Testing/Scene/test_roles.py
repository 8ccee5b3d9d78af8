import numpy as np

from vst_annotator.packs.storage import load_pack
from VSTAnnotatorLib.Scene import Segments

LIVER, LUNG = (load_pack(name).organ for name in ("liver-ct", "lung-nodule-ct"))


def segmentation(scene):
    labels = np.arange(3).repeat(9).reshape(3, 3, 3)
    return scene.add_labels(labels, {1: "liver", 2: "lung_nodules"})


def roles(node, organ):
    return [segment.role for segment in Segments.withRoles(node, organ)]


def test_roles_that_were_only_recognised_follow_the_pack_s_organ(scene):
    node = segmentation(scene)
    for organ, expected in [(LIVER, ["liver", "ignore"]), (LUNG, ["ignore", "lesion"])] * 2:
        assert roles(node, organ) == expected
        Segments.keepRoles(node, organ)


def test_a_chosen_role_survives_a_pack_that_does_not_have_it(scene):
    node = segmentation(scene)
    Segments.setRole(node, "Segment_2", "gallbladder")
    Segments.keepRoles(node, LUNG)
    assert (roles(node, LUNG), roles(node, LIVER)) == (["ignore", "ignore"], ["liver", "gallbladder"])


def test_choosing_any_role_is_a_change_and_keeping_the_recognised_ones_is_none(scene):
    node = segmentation(scene)
    times = [Segments.modifiedTime(node)]
    Segments.keepRoles(node, LUNG)
    assert Segments.modifiedTime(node) == times[0]
    for role in ("renal_vein", "collecting_system"):
        Segments.setRole(node, "Segment_1", role)
        times.append(Segments.modifiedTime(node))
    assert len(set(times)) == 3
