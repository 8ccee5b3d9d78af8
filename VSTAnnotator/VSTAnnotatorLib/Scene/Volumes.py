"""A volume node as the engine's Image, and back."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import slicer
import vtk

from vst_annotator.case.image import Image
from vst_annotator.case.patients import patient_key
from vst_annotator.case.stacking import image_from_array, image_from_picture, image_from_slices
from vst_annotator.errors import InputError
from vst_annotator.io.cases import read_image
from vst_annotator.io.dicom.origin import origin_of
from vst_annotator.io.dicom.series import with_headers
from VSTAnnotatorLib.Scene import Geometry
from VSTAnnotatorLib.Scene.Motion import STILL, Motion

PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff")
# What a volume of our own making cannot say through DICOM or its file.
SOURCE_FIELDS = {
    "modality": str,
    "modality_is_given": bool,
    "patient_key": str,
    "picture": bool,
    "calibrated": bool,
    "quantity": str,
    "stated_thickness_mm": float,
}
NOTES = "VSTAnnotator.notes"
SLICE_TOLERANCE_MM = 0.05


def snapshot(
    volume: slicer.vtkMRMLVolumeNode,
    dicomFiles: tuple[Path, ...] = (),
    whole: bool = False,
    motion: Motion = STILL,
) -> Callable[[], Image]:
    """Copy what the node holds now. The function that is returned makes the Image, in any thread.

    An image that is described `whole` has no outline to line up with, and need not keep Slicer's geometry.
    The image lies where it did before `motion`.
    """
    if not volume.GetImageData() or not Geometry.arrayOf(volume.GetImageData()).size:
        raise InputError(f'The volume "{volume.GetName()}" holds no image.')
    if whole and len(dicomFiles) == 1:  # A radiograph: the engine's reader applies its polarity and window.
        return cache(lambda: read_image(dicomFiles[0]))
    image = _voxelSnapshot(volume, whole, motion)
    # Slicer keeps only a few of the files' attributes.
    return cache(lambda: with_headers(image(), dicomFiles)) if dicomFiles else image


def _voxelSnapshot(volume: slicer.vtkMRMLVolumeNode, whole: bool, motion: Motion) -> Callable[[], Image]:
    source = _source(volume)
    if source.get("picture") and _hasPrintResolution(volume):
        if not whole:
            raise InputError(
                f'The spacing of "{volume.GetName()}" is the print resolution of its file, not a size in the '
                "patient. In the Volumes module, set the true pixel size, or 1 mm to measure in pixels."
            )
        pixels = Geometry.arrayOf(volume.GetImageData())[0].copy()
        return cache(lambda: image_from_picture(pixels, None))
    data = slicer.vtkOrientedImageData()
    data.ShallowCopy(volume.GetImageData())
    ijkToRas = vtk.vtkMatrix4x4()
    volume.GetIJKToRASMatrix(ijkToRas)
    data.SetImageToWorldMatrix(ijkToRas)
    if Geometry.isWarped(volume) and (slices := _flatSlices(volume, ijkToRas)):
        voxels = Geometry.arrayOf(data).copy()
        origins, steps = motion.inverse.ofPoints(slices[0]), slices[1] @ motion.inverse.rotation.T
        return cache(lambda: replace(image_from_slices(voxels, origins, steps), **source))
    view, grid = Geometry.inWorld(volume, data, interpolate=True)
    image = image_from_array(view, motion.inverse.ofGrid(grid))
    # Turning it upright usually copies it already, and a second copy of a large scan is dear.
    if np.may_share_memory(image.voxels, view):
        image = replace(image, voxels=image.voxels.copy())
    if image.colour is not None:
        image = replace(image, colour=image.colour.copy())
    if not source.get("calibrated", True) and not source.get("notes"):
        source["notes"] = image_from_picture(np.zeros((1, 1)), None).notes
    image = replace(image, **source)
    return lambda: image


def modifiedTime(volume: slicer.vtkMRMLVolumeNode) -> tuple[object, ...]:
    """Changes with the voxels and their place, and not with the name or the window."""
    data, matrix = volume.GetImageData(), Geometry.matrixFrom(volume.GetIJKToRASMatrix)
    return volume.GetID(), data and data.GetMTime(), matrix.tobytes(), Geometry.geometryTime(volume)


def addVolume(scene: slicer.vtkMRMLScene, image: Image, name: str) -> slicer.vtkMRMLVolumeNode:
    kind = "vtkMRMLScalarVolumeNode" if image.colour is None else "vtkMRMLVectorVolumeNode"
    volume = scene.AddNewNodeByClass(kind, scene.GenerateUniqueName(name))
    data = vtk.vtkImageData()
    Geometry.fill(data, image.voxels if image.colour is None else image.colour)
    volume.SetIJKToRASMatrix(Geometry.ijkToRasOf(image.grid))
    volume.SetAndObserveImageData(data)
    for field in SOURCE_FIELDS:
        volume.SetAttribute(f"VSTAnnotator.{field}", str(getattr(image, field) or "-"))
    volume.SetAttribute(NOTES, "\t".join(image.notes))
    volume.CreateDefaultDisplayNodes()
    return volume


def _flatSlices(
    volume: slicer.vtkMRMLVolumeNode, ijkToRas: vtk.vtkMatrix4x4
) -> tuple[np.ndarray, np.ndarray] | None:
    """Each slice's origin and the steps within it, if the warp moves slices whole, as gantry tilt does."""
    columns, rows, count = volume.GetImageData().GetDimensions()
    if min(columns, rows, count) < 2:
        return None
    warp = vtk.vtkGeneralTransform()
    volume.GetParentTransformNode().GetTransformToWorld(warp)
    samples = np.array(list(product(np.linspace(0, rows - 1, 5), np.linspace(0, columns - 1, 5))))
    points = Geometry.flipped(
        [
            [warp.TransformPoint(ijkToRas.MultiplyDoublePoint([i, j, k, 1])[:3]) for j, i in samples]
            for k in range(count)
        ]
    )
    within = points - points[:, :1]
    steps = np.linalg.lstsq(samples, within[0], rcond=None)[0]
    return (points[:, 0], steps) if np.abs(within - samples @ steps).max() < SLICE_TOLERANCE_MM else None


def _source(volume: slicer.vtkMRMLVolumeNode) -> dict[str, Any]:
    """The Image's fields that say where it came from."""
    if volume.GetAttribute("VSTAnnotator.calibrated"):
        fields = {}
        for field, kind in SOURCE_FIELDS.items():
            text = volume.GetAttribute(f"VSTAnnotator.{field}") or "-"
            fields[field] = kind() if text == "-" else kind(text)
        fields["notes"] = tuple(filter(None, (volume.GetAttribute(NOTES) or "").split("\t")))
        return fields | {"calibrated": fields["calibrated"] or volume.GetSpacing()[:2] != (1, 1)}
    hierarchy = volume.GetScene().GetSubjectHierarchyNode()
    item = hierarchy.GetItemByDataNode(volume)
    if item and (modality := hierarchy.GetItemAttribute(item, "DICOM.Modality")):
        origin = origin_of(partial(_dicomAttribute, hierarchy, item))
        return {"modality": modality, "patient_key": patient_key(origin.patient_id), "origin": origin}
    if volume.GetImageData().GetDimensions()[2] == 1 and _file(volume).suffix.lower() in PICTURE_SUFFIXES:
        return {"picture": True, "calibrated": volume.GetSpacing()[:2] != (1, 1)}
    return {}


def _dicomAttribute(hierarchy: slicer.vtkMRMLSubjectHierarchyNode, series: int, keyword: str) -> str:
    """What a scene keeps of a series' headers, even without the DICOM database."""
    if keyword == "SeriesInstanceUID":
        return hierarchy.GetItemUID(series, "DICOM")
    name = f"DICOM.{keyword}"
    value = hierarchy.GetItemAttribute(series, name) or hierarchy.GetAttributeFromItemAncestor(series, name)
    # Slicer makes an ID up where the files have none.
    return "" if keyword == "PatientID" and re.fullmatch(r"Patient-[\d.]+", value) else value


def _file(volume: slicer.vtkMRMLVolumeNode) -> Path:
    storage = volume.GetStorageNode()
    return Path(storage.GetFileName() or "") if storage else Path()


def _hasPrintResolution(volume: slicer.vtkMRMLVolumeNode) -> bool:
    """Slicer takes a picture's dots per inch for its spacing, which would give false millimetres."""
    import SimpleITK as sitk

    path, spacing = _file(volume), volume.GetSpacing()[:2]
    if spacing == (1, 1) or path.suffix.lower() not in PICTURE_SUFFIXES or not path.is_file():
        return False
    reader = sitk.ImageFileReader()
    reader.SetFileName(str(path))
    reader.ReadImageInformation()
    return np.allclose(reader.GetSpacing()[:2], spacing)
