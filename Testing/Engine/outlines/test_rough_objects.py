"""What `vst refine` takes for an object."""

import csv

import numpy as np
import SimpleITK as sitk
from PIL import Image

from support.command import vst
from vst_annotator.case.geometry import Grid, Region
from vst_annotator.outlines.refining import rough_objects


def test_a_binary_mask_of_many_objects_gives_a_row_each_and_keeps_its_value(tmp_path):
    rows, columns = np.ogrid[:60, :180]
    mask = np.hypot(rows - 30, columns % 60 - 30) < 15
    Image.fromarray(np.where(mask, 200, 60).astype(np.uint8)).save(tmp_path / "slide.png")
    Image.fromarray(mask * np.uint8(255)).save(tmp_path / "rough.png")
    outputs = "-o", tmp_path / "out.nrrd", "--table", tmp_path / "objects.csv"
    assert "3 objects" in vst("refine", tmp_path / "slide.png", tmp_path / "rough.png", *outputs).stdout
    with (tmp_path / "objects.csv").open() as file:
        objects = [(row["label"], round(float(row["diameter"]))) for row in csv.DictReader(file)]
    assert objects == [("255", 30)] * 3
    assert np.unique(sitk.GetArrayFromImage(sitk.ReadImage(tmp_path / "out.nrrd"))).tolist() == [0, 255]


def test_a_speck_or_a_skipped_slice_makes_no_further_object():
    skipping, specked = np.zeros((2, 9, 40, 40), bool)
    skipping[::4, 5:15, 5:15] = specked[3, 20:35, 20:35] = specked[3, 37, 30] = True
    rough = {1: Region.of(skipping), 2: Region.of(specked)}
    assert list(rough_objects(rough, Grid.axial((9, 40, 40), (3, 1, 1)))) == [(1, 0), (2, 0)]
