from dataclasses import replace

import numpy as np
import pytest

from support.phantoms import case_of
from vst_annotator.case.assembly import build_case
from vst_annotator.case.case import Phase
from vst_annotator.errors import InputError


def test_a_phase_of_another_patient_is_refused():
    unnamed = case_of(np.zeros((2, 3, 4))).image
    ours, theirs = (replace(unnamed, patient_key=key) for key in ("P-1", "P-2"))
    assert build_case(ours, other_phases={Phase.ARTERIAL: ours, Phase.DELAYED: unnamed}).patient_key == "P-1"
    with pytest.raises(InputError, match="arterial phase is another patient's"):
        build_case(ours, other_phases={Phase.ARTERIAL: theirs})
