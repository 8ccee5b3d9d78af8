"""The feature table as a table node."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
import slicer
import vtk

from vst_annotator.features.family import asked_families, family, with_settings
from vst_annotator.features.methods import IN_PACK, Extraction, read_settings
from vst_annotator.features.settings import DEFAULT_SETTINGS, FeatureSettings
from vst_annotator.features.table import Cell, feature_columns, feature_names, feature_rows
from VSTAnnotatorLib.Scene import Hierarchy
from VSTAnnotatorLib.Scene.Inputs import Inputs
from VSTAnnotatorLib.Scene.Session import Session

EXTRACTION = "VSTAnnotator.Extraction"  # The attribute that holds the record of the settings, as JSON.


def settingsOf(packFolder: Path) -> FeatureSettings:
    """Those that a pack was trained with."""
    return read_settings(packFolder) if (packFolder / IN_PACK).exists() else DEFAULT_SETTINGS


def measure(
    volume: slicer.vtkMRMLVolumeNode,
    segmentation: slicer.vtkMRMLSegmentationNode,
    families: str = "ibsi",
    split: bool = True,
    **settings: Any,
) -> slicer.vtkMRMLTableNode:
    """For scripts. It needs no report."""
    chosen = with_settings(asked_families(families), FeatureSettings(**settings))
    case = Session(Inputs(volume, segmentation, split=split)).prepare()().case
    return addFeatureTable(volume, chosen, feature_rows([case], chosen))


def addFeatureTable(
    volume: slicer.vtkMRMLVolumeNode, families: Sequence[str], rows: Sequence[Sequence[Cell]]
) -> slicer.vtkMRMLTableNode:
    """From the engine's `feature_rows`. Features are numbers, for plots, and a missing one is NaN."""
    scene, extraction = volume.GetScene(), Extraction.of(families)
    node = scene.AddNewNodeByClass(
        "vtkMRMLTableNode", scene.GenerateUniqueName(f"{volume.GetName()} features")
    )
    names = set(feature_names(families))
    for index, name in enumerate(feature_columns(families)):
        cells = [row[index] for row in rows]
        isNumber = name in names or name.startswith("centroid_") or name == "voxel_count"
        node.AddColumn(_column(name, cells, isNumber))
    for tagged in families:
        for name, declared in zip(family(tagged).plain_names, family(tagged).features, strict=True):
            node.SetColumnDescription(name, declared.meaning)
    node.SetUseColumnTitleAsColumnHeader(True)
    node.SetLocked(True)
    node.SetDescription(extraction.methods)
    node.SetAttribute(EXTRACTION, msgspec.json.encode(extraction).decode())
    Hierarchy.placeBeside(node, volume)
    return node


def _column(name: str, cells: Sequence[Cell], isNumber: bool) -> vtk.vtkAbstractArray:
    column = vtk.vtkDoubleArray() if isNumber else vtk.vtkStringArray()
    column.SetName(name)
    for cell in cells:
        column.InsertNextValue(math.nan if cell is None else cell)
    return column
