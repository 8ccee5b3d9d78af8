import tracemalloc

import numpy as np
import pytest

from support.liver import SharpScene, liver_pack
from vst_annotator.measure import filters
from vst_annotator.reports.annotation import annotate


def test_a_large_lesion_needs_memory_for_only_a_few_copies_of_its_surroundings():
    scene = SharpScene((1, 1, 1), (84, 90, 90))
    case = scene.case(scene.ball(80, hu=50))
    tracemalloc.start()
    annotate(case, liver_pack())
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak_bytes < 32 * case.lesions[0].region.voxels.size


def test_smoothing_by_slabs_changes_no_value(monkeypatch):
    rng = np.random.default_rng(0)
    values, mask = rng.normal(size=(20, 9, 9)).astype(np.float32), rng.random((20, 9, 9)) < 0.5
    mask[5:11] = False
    whole = filters.smoothed_within(values, mask, (1, 1, 1), 5)
    monkeypatch.setattr(filters, "SLAB_VOXELS", 3 * 81)
    assert filters.smoothed_within(values, mask, (1, 1, 1), 5) == pytest.approx(whole, abs=1e-5)
