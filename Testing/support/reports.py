"""Reports made without an image or a pack."""

from dataclasses import replace
from datetime import UTC, datetime

import numpy as np

from vst_annotator.case.geometry import Grid, Region
from vst_annotator.measure.measurements import Measurements
from vst_annotator.packs.proposal import Proposal, Source
from vst_annotator.packs.vocabulary import Code, Scale, Scope, Term, Value
from vst_annotator.reports.outline import Outline
from vst_annotator.reports.report import Answer, Decision, Finding, PackInfo, Report, Status

TIME = datetime(2025, 3, 4, 10, 30, tzinfo=UTC)


def _term(name, onlira, values, **fields):
    """`values` maps each value to its ONLIRA code, or to that with its RadLex code and broader value."""
    made = []
    for value, details in values.items():
        code, radlex, broader = (*details, "")[:3] if isinstance(details, tuple) else (details, "", "")
        codes = [Code(scheme, one) for scheme, one in (("RADLEX", radlex), ("ONLIRA", code)) if one]
        made.append(Value(value, tuple(codes), (broader,) if broader else ()))
    codes = (Code("ONLIRA", onlira),) if onlira else ()
    return Term(name, name.replace("_", " ").capitalize(), values=tuple(made), codes=codes, **fields)


_SEGMENTS = {
    "II": ("SegmentII", "RID62", "lobe=left"),
    "VI": ("SegmentVI", "RID66", "lobe=right"),
    "VII": ("SegmentVII", "RID67", "lobe=right"),
}
_TERMS = (
    _term("segment", "Area.isLocatedInSegment", _SEGMENTS),
    _term("lobe", "Area.isLocatedInLobe", {"right": "RightLobe", "left": "LeftLobe"}),
    _term(
        "density", "Area.hasAreaDensity", {"hypodense": ("hypodense", "RID6042"), "hyperdense": "hyperdense"}
    ),
    _term("uniformity", "Area.hasDensity", {"homogeneous": "homogeneous", "heterogeneous": "heterogeneous"}),
    _term("shape", "Area.hasAreaShape", {"round": "round", "ovoid": "ovoid", "irregular": "irregular"}),
    _term(
        "margin_definition",
        "Area.hasAreaMarginType",
        {"circumscribed": "well defined", "poorly defined": "ill defined"},
    ),
    _term(
        "margin_contour",
        "Area.hasAreaMarginType",
        {"smooth": "", "lobulated": "lobular", "irregular": "irregular"},
    ),
    _term("calcification", "Area.isCalcified", {"absent": "false", "present": "true"}, normal="absent"),
    _term("capsule_distance", "", {}, scale=Scale.NUMBER, unit="mm"),
    _term("conspicuity", "", {"faint": "", "clear": "", "striking": ""}, scale=Scale.ORDINAL),
    _term(
        "liver_contour",
        "Liver.hasLiverContour",
        {"regular": "regular", "nodular": "nodular"},
        scope=Scope.CASE,
        group="Liver",
    ),
)
TERMS = {term.name: term for term in _TERMS}
_LEARNED = ("uniformity", "shape", "margin_definition", "margin_contour", "conspicuity")


def answers_of(values, scope=Scope.LESION, terms=TERMS):
    """A proposal for each of `values`; the scope's other terms are not assessed."""

    def proposal(name):
        if name not in values:
            return Proposal.not_assessed("Needs a reader.")
        if name in _LEARNED:
            return Proposal(
                (values[name],), "the edge fades over 4.2 mm", Source.MODEL, "pmei", 0.8125, simulated=True
            )
        return Proposal.measured(values[name], "41 HU darker than nearby liver")

    return {name: Answer(proposal(name)) for name, term in terms.items() if term.scope is scope}


def finding(lesion_id="L-1", long_axis_mm=32.3, features=None, terms=TERMS, **values):
    region = Region((2, 3, 4), np.ones((2, 3, 3), bool))
    volume_ml = long_axis_mm**3 / 2000
    measured = Measurements(
        18, 2, (5.0, 4.0, 2.5), volume_ml, 9.0, long_axis_mm, long_axis_mm * 0.83, mean_hu=44.2
    )
    answers = answers_of(values, terms=terms)
    return Finding(
        lesion_id, "lesion", "", region.digest, Outline.of(region), measured, answers, features=features or {}
    )


def report_of(*lesions, id="8d0c6b0e-52f1-4c35-9a57-1f6f0f4f7a10", case_id="case-1", terms=TERMS, **fields):
    return Report(
        format=1,
        id=id,
        created=TIME,
        software="0.1.0",
        case_id=case_id,
        grid=Grid.axial((8, 16, 16), (1, 1, 1)),
        pack=PackInfo("test", "1.0", "A pack for tests.", ("For research only.",)),
        terms=terms,
        lesions=lesions,
        **{"answers": answers_of({}, Scope.CASE, terms)} | fields,
    )


def decided(lesion, term, *values, reader="Reader A", **fields):
    """The lesion with a reader's decision. No values stand for "cannot assess"."""
    proposal = lesion.answers[term].proposal
    status = Status.ACCEPTED if values == proposal.values else Status.CHANGED
    decision = Decision(reader, TIME, status if values else Status.CANNOT_ASSESS, values, **fields)
    return replace(lesion, answers=lesion.answers | {term: Answer(proposal, decision)})


def typical_lesion(**values):
    typical = {
        "segment": "VII",
        "density": "hypodense",
        "uniformity": "heterogeneous",
        "shape": "ovoid",
        "margin_definition": "poorly defined",
        "calcification": "absent",
        "capsule_distance": "4",
    }
    return finding(**typical | values)
