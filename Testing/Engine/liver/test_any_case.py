import re

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from support.liver import liver_pack
from support.phantoms import case_of, ellipsoid
from vst_annotator.case.case import Phase
from vst_annotator.case.geometry import Region
from vst_annotator.organs.liver.roles import Role
from vst_annotator.packs.subject import Subject
from vst_annotator.packs.vocabulary import Scale

offsets = st.tuples(st.just(0), st.integers(-20, 20), st.integers(-20, 20))


@st.composite
def odd_cases(draw):
    """Any ball of any tissue, in or out of any liver, in a scan that may be one slice, coarse or constant."""
    spacing = draw(st.sampled_from([(1.5, 1, 1), (5, 0.8, 0.8), (10, 3, 3)]))
    shape = (draw(st.sampled_from([1, 3, 17])), *[int(50 / spacing[1])] * 2)

    def ball(*radii_mm):
        return ellipsoid(shape, spacing, draw(st.sampled_from(radii_mm)), draw(offsets))

    lesion, liver, vein = ball(4, 7, 15, 90), ball(10, 30, 200), ball(1, (50, 4, 4), 200)
    hu = np.where(lesion, draw(st.sampled_from([-900, -60, 5, 60, 110, 700])), np.where(liver, 110, -100))
    hu = hu + np.random.default_rng(0).normal(0, draw(st.sampled_from([0, 12, 60])), shape)
    phase = draw(st.sampled_from([None, *Phase]))
    others = draw(st.sets(st.sampled_from([each for each in Phase if each is not phase]), max_size=2))
    return case_of(
        hu.astype(np.float32),
        lesion,
        spacing=spacing,
        liver=liver | lesion if draw(st.booleans()) else None,
        anatomy={
            role: Region.of(vein) for role in draw(st.sets(st.sampled_from(list(Role)[1:]), max_size=4))
        },
        phase=phase,
        other_phases={each: case_of(hu - 20, spacing=spacing).image for each in others},
    )


@settings(max_examples=60)
@given(odd_cases())
def test_every_term_gets_a_value_of_its_own_with_evidence_or_else_a_reason(case):
    whole = Subject(case, liver_pack())
    for name, proposal in (whole.proposals() | whole.of(case.lesions[0]).proposals()).items():
        term, text = liver_pack().terms[name], proposal.evidence if proposal.values else proposal.reason
        assert text, name
        assert not re.search(r"\b(nan|inf)\b", text), name
        if term.scale is Scale.NUMBER:
            assert np.isfinite([float(value) for value in proposal.values]).all(), name
        else:
            assert set(proposal.values) <= set(term.value_names), name
