"""Synthetic DICOM images and structure sets, and the outside tools that check what we write."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
from pydicom import Dataset, FileMetaDataset, uid

from support.skipping import skip_outside_ci

STUDY, SPACE = "1.2.826.0.1.3680043.8.498.1", "1.2.826.0.1.3680043.8.498.2"
AXIAL = (1, 0, 0, 0, 1, 0)


def item(**attributes):
    dataset = Dataset()
    for keyword, value in attributes.items():
        setattr(dataset, keyword, value)
    return dataset


def save_dicom(path, sop_class, pixels=None, **attributes):
    """An attribute that is None is left out."""
    usual = {
        "SpecificCharacterSet": "ISO_IR 100",
        "SOPClassUID": sop_class,
        "SOPInstanceUID": uid.generate_uid(),
        "StudyInstanceUID": STUDY,
        "SeriesInstanceUID": uid.generate_uid(),
        "PatientName": "Müller^Jörg",
        "PatientID": "MRN-4711",
        "PatientBirthDate": "19500304",
        "Modality": "CT",
    }
    dataset = item(SOPInstanceUID=usual["SOPInstanceUID"])
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    if pixels is not None:
        dataset.set_pixel_data(pixels, "MONOCHROME2", 8 * pixels.itemsize)
    dataset.update(item(**{key: value for key, value in (usual | attributes).items() if value is not None}))
    path.parent.mkdir(parents=True, exist_ok=True)
    dataset.save_as(path, enforce_file_format=True)
    return path


def numbers(values):
    return [f"{value:.6f}" for value in values]


def save_series(folder, voxels, origins, pixel_mm=(1, 1), cosines=AXIAL, **attributes):
    """A CT file per slice, under names and instance numbers that say nothing of the order."""
    attributes = {"SeriesInstanceUID": uid.generate_uid(), "FrameOfReferenceUID": SPACE} | attributes
    shuffled = np.random.default_rng(1).permutation(len(voxels)) + 1
    return [
        save_dicom(
            folder / uid.generate_uid(),
            uid.CTImageStorage,
            (pixels + 1024).astype(np.uint16),
            ImagePositionPatient=numbers(origin),
            ImageOrientationPatient=numbers(cosines),
            PixelSpacing=list(pixel_mm),
            RescaleSlope=1,
            RescaleIntercept=-1024,
            **{"InstanceNumber": int(number), "SliceThickness": 2} | attributes,
        )
        for pixels, origin, number in zip(voxels, origins, shuffled, strict=True)
    ]


def save_as_series(folder, image):
    """An upright CT as DICOM."""
    origins = image.grid.to_world([(k, 0, 0) for k in range(image.grid.shape[0])])
    save_series(folder, image.voxels, origins, numbers(image.grid.spacing_mm[1:]))
    return folder


def save_enhanced(path, voxels, origins, pixel_mm, passes=None):
    """One enhanced CT file with its frames shuffled, each with an intercept of its own."""
    order = np.random.default_rng(2).permutation(len(voxels))
    per_frame = [
        item(
            PlanePositionSequence=[item(ImagePositionPatient=numbers(origins[k]))],
            PixelValueTransformationSequence=[item(RescaleSlope=1, RescaleIntercept=-1024 - int(k))],
            FrameContentSequence=[item(TemporalPositionIndex=passes[k] if passes else 1)],
        )
        for k in order
    ]
    shared = item(
        PlaneOrientationSequence=[item(ImageOrientationPatient=list(AXIAL))],
        PixelMeasuresSequence=[item(PixelSpacing=list(pixel_mm), SliceThickness=2)],
    )
    return save_dicom(
        path,
        uid.EnhancedCTImageStorage,
        (voxels[order] + 1024 + order[:, None, None]).astype(np.uint16),
        FrameOfReferenceUID=SPACE,
        PerFrameFunctionalGroupsSequence=per_frame,
        SharedFunctionalGroupsSequence=[shared],
    )


def save_structure_set(path, structures, space=SPACE):
    """`structures` maps (name, interpreted type) to closed contours, each an array of LPS points."""
    rois = list(enumerate(structures.items(), 1))
    return save_dicom(
        path,
        uid.RTStructureSetStorage,
        Modality="RTSTRUCT",
        ReferencedFrameOfReferenceSequence=[item(FrameOfReferenceUID=space)],
        StructureSetROISequence=[item(ROINumber=n, ROIName=name) for n, ((name, _), _) in rois],
        RTROIObservationsSequence=[
            item(ReferencedROINumber=n, RTROIInterpretedType=t) for n, ((_, t), _) in rois
        ],
        ROIContourSequence=[
            item(
                ReferencedROINumber=n,
                ContourSequence=[
                    item(ContourGeometricType="CLOSED_PLANAR", ContourData=numbers(np.ravel(c)))
                    for c in contours
                ],
            )
            for n, (_, contours) in rois
        ],
    )


def tool(name, *arguments):
    """Run an outside program. A test that needs it skips without it, except in CI."""
    program = shutil.which(name) or shutil.which(name, path=Path(sys.executable).parent)
    if not program:
        skip_outside_ci(f"{name} is not installed.")
    command = [program, *map(str, arguments)]
    return subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8", errors="replace"
    )
