"""The feature table as a node of the scene."""

import json
import math

import numpy as np
import pytest

import VSTAnnotator
from support.desktop.cases import LARGE, SHAPE, liver_case
from vst_annotator.features.extraction import extract_features
from vst_annotator.features.settings import FeatureSettings
from VSTAnnotatorLib.Scene.FeatureTable import EXTRACTION

CONTRAST = "ibsi_glcm_contrast_ACUI"


@pytest.fixture
def case():
    speck = np.zeros(SHAPE, bool)
    speck[12, 30, 60] = True
    return liver_case(lesions=(LARGE, speck))


def column(node, name):
    array = node.GetTable().GetColumnByName(name)
    return [array.GetValue(row) for row in range(node.GetNumberOfRows())]


def test_the_panel_adds_a_row_for_each_lesion_that_the_report_keeps(reader, case):
    reader.annotate(case)
    reader.click("featureTable")
    reader.wait()
    node = reader.scene.mrml.GetFirstNodeByName("image features")
    large, speck = column(node, CONTRAST)
    assert large == extract_features(case, case.lesions[0], ["ibsi"])[CONTRAST]
    assert math.isnan(speck)
    assert "no texture" in column(node, "missing")[1]
    assert column(node, "lesion_id") == [finding.id for finding in reader.report.lesions]

    reader.press("ND")
    reader.click("featureTable")
    reader.wait()
    assert reader.scene.mrml.GetFirstNodeByName("image features_1").GetNumberOfRows() == 1


def test_a_script_chooses_the_settings_and_the_node_records_them(reader, case):
    inputs = reader.scene.add_case(case)
    node = VSTAnnotator.VSTAnnotatorLogic().featureTable(inputs.volume, inputs.segmentation, bin_width=10)
    expected = extract_features(case, case.lesions[0], ["ibsi"], FeatureSettings(bin_width=10))
    assert column(node, CONTRAST)[0] == expected[CONTRAST]
    assert json.loads(node.GetAttribute(EXTRACTION))["settings"]["bin_width"] == 10
    assert "bin width of 10" in node.GetDescription()
