import csv
from dataclasses import replace

import numpy as np
import pytest

from support.command import vst
from support.phantoms import ball_case
from support.simulation.scans import Host, simulate
from support.simulation.truth import true_terms
from vst_annotator.organs.liver.simulation.lesion import Design, Ripple

PLAIN = Design(radius_mm=20, hu=50)


@pytest.mark.parametrize(
    ("term", "below", "above", "values"),
    [
        ("shape", {"elongation": 1.249}, {"elongation": 1.251}, ("round", "ovoid")),
        ("margin_definition", {"edge_mm": 3.99}, {"edge_mm": 4}, ("circumscribed", "poorly defined")),
        (
            "margin_contour",
            {"ripples": (Ripple(5, 0.067),)},
            {"ripples": (Ripple(5, 0.068),)},
            ("smooth", "lobulated"),
        ),
        ("rim", {"rim_mm": 2.99, "rim_hu": 170}, {"rim_mm": 3, "rim_hu": 170}, ("thin", "thick")),
    ],
)
def test_neighbouring_classes_adjoin_without_a_gap(term, below, above, values):
    assert tuple(true_terms(replace(PLAIN, **side), 110, False)[term] for side in (below, above)) == values


def test_a_seed_gives_the_same_lesion_again_and_another_seed_another():
    hosts = [Host.of(replace(ball_case(15, lesion_hu=110, spacing=(2, 2, 2)), lesions=()))]
    first, again, other = (simulate(hosts, seed) for seed in (1, 1, 2))
    assert np.array_equal(first.case.image.voxels, again.case.image.voxels)
    assert first.design == again.design != other.design


def test_the_demo_prints_its_findings_and_its_files_give_the_same_table(tmp_path):
    printed = vst("demo", "-o", tmp_path).stdout
    assert "simulat" in printed
    assert "<img" in (tmp_path / "phantom_report.html").read_text("utf-8")
    again = tmp_path / "again.csv"
    files = (tmp_path / "phantom_ct.nrrd", tmp_path / "phantom_masks")
    vst("annotate", *files, "--phase", "portal", "--case-id", "demo-phantom", "-o", again)
    table = (tmp_path / "phantom_lesions.csv").read_text("utf-8-sig")
    assert again.read_text("utf-8-sig") == table
    rows = list(csv.DictReader(table.splitlines()))
    drawn = [
        {"shape": "ovoid", "margin_definition": "poorly defined", "uniformity": "heterogeneous"},
        {"shape": "round", "enhancement_pattern": "peripheral nodular"},
        {"margin_contour": "lobulated", "uniformity": "homogeneous"},
        {"rim": "thin", "enhancement_pattern": "rim"},
        {"attenuation": "water", "enhancement_pattern": "none seen", "calcification": "absent"},
        {"calcification": "present", "internal_nodule": "absent"},
        {"density": "hypodense", "shape_status": "not assessed"},
    ]
    assert [{term: row[term] for term in terms} for row, terms in zip(rows, drawn, strict=True)] == drawn
