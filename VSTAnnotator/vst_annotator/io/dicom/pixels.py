"""Decoding the frames of a DICOM file."""

import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pydicom
from pydicom import uid
from pydicom.pixels import apply_color_lut, apply_modality_lut, apply_voi_lut, get_decoder, iter_pixels

from vst_annotator.case.limits import check_size
from vst_annotator.io.dicom.files import Frame, refusing_damage
from vst_annotator.io.rescaling import rescaled
from vst_annotator.io.volumes.itk_paths import utf8_paths

_PROJECTIONS = ("CR", "DX", "MG", "RG", "XA", "RF", "IO", "PX")
_IMAGE_PIXEL_GROUP = slice(0x00280002, 0x00280104)
# pydicom decodes these only with a plug-in that Slicer lacks.
_NEED_GDCM = (uid.JPEGLossless, uid.JPEGLosslessSV1, uid.JPEGExtended12Bit)


def stored_frames(path: Path) -> Iterator[np.ndarray]:
    """Each frame's values as they are stored; colour as RGB."""
    dataset = pydicom.dcmread(path, force=True)
    syntax = dataset.file_meta.setdefault("TransferSyntaxUID", uid.ImplicitVRLittleEndian).value
    if syntax in _NEED_GDCM or not get_decoder(syntax).is_available:
        yield from _decoded_by_gdcm(dataset)
    elif dataset.PhotometricInterpretation == "PALETTE COLOR" and dataset.get("Modality") != "SEG":
        yield from (apply_color_lut(pixels, dataset) for pixels in iter_pixels(dataset))
    elif int(dataset.get("NumberOfFrames") or 1) == 1:
        yield dataset.pixel_array  # Stepping through frames fails where JPEG 2000 misstates the sign.
    elif dataset.BitsAllocated == 1 and dataset.Rows * dataset.Columns % 8:
        # pydicom loses its place when it steps through frames that end inside a byte.
        yield from dataset.pixel_array.reshape(-1, dataset.Rows, dataset.Columns)
    else:
        yield from iter_pixels(dataset)


def real_values(frame: Frame, stored: np.ndarray) -> np.ndarray:
    """HU for CT. A radiograph is as a viewer first shows it: through its stored window, with bright bone."""
    header = frame.header
    slope = float(frame.get("PixelValueTransformationSequence", "RescaleSlope") or 1)
    intercept = float(frame.get("PixelValueTransformationSequence", "RescaleIntercept") or 0)
    # A CT's values are HU however it asks to be shown.
    inverted = header.PhotometricInterpretation == "MONOCHROME1" and header.get("Modality") != "CT"
    if header.get("Modality") in _PROJECTIONS and stored.ndim == 2 and _has_window(header):
        return _through_window(stored, header, inverted)
    if inverted:
        # The stored range is mirrored: each value is subtracted from the sum of the range's two ends.
        sum_of_ends = -1 if header.PixelRepresentation else 2**header.BitsStored - 1
        slope, intercept = -slope, intercept + slope * sum_of_ends
    return rescaled(stored, slope, intercept)


def _through_window(stored: np.ndarray, header: pydicom.Dataset, inverted: bool) -> np.ndarray:
    values = np.rint(apply_modality_lut(stored, header)).astype(np.int32)
    shown = apply_voi_lut(values, header)
    if inverted:
        beyond_any_window = np.array([-(2**20), 2**20], np.int32)
        black, white = apply_voi_lut(beyond_any_window, header).astype(float)
        shown = black + white - shown
    return rescaled(np.rint(shown).astype(np.int32), 1.0, 0.0)


def _has_window(header: pydicom.Dataset) -> bool:
    width = np.ravel(header.get("WindowWidth") or 0)[0]
    return bool(header.get("VOILUTSequence") or (width > 1 and header.get("WindowCenter") is not None))


def _decoded_by_gdcm(dataset: pydicom.Dataset) -> np.ndarray:
    """GDCM is shown the pixels alone, so it neither rescales nor inverts, and no name reaches the disk."""
    import SimpleITK as sitk

    bare = dataset[_IMAGE_PIXEL_GROUP]
    bare.pop("PixelSpacing", None)
    bare.add(dataset["PixelData"])
    bare.file_meta = pydicom.FileMetaDataset()
    bare.file_meta.TransferSyntaxUID = dataset.file_meta.TransferSyntaxUID
    bare.SOPClassUID = uid.MultiFrameGrayscaleWordSecondaryCaptureImageStorage
    bare.SOPInstanceUID = uid.generate_uid()
    if bare.PhotometricInterpretation == "MONOCHROME1":
        bare.add_new("PhotometricInterpretation", "CS", "MONOCHROME2")
    with tempfile.TemporaryDirectory() as folder, utf8_paths():
        bare.save_as(path := Path(folder, "pixels.dcm"), enforce_file_format=True)
        return sitk.GetArrayFromImage(sitk.ReadImage(str(path), imageIO="GDCMImageIO"))


def frame_values(frames: list[Frame]) -> np.ndarray:
    """Real values, in 16 bits if all fit."""
    header = frames[0].header
    check_size((header.Columns, header.Rows, len(frames)), 2, str(frames[0].path.parent))
    # By file and then by its frame's index, so that each file is decoded once: the position in `frames`.
    wanted: dict[Path, dict[int, int]] = defaultdict(dict)
    for position, frame in enumerate(frames):
        wanted[frame.path][frame.index] = position
    voxels = None
    for path, positions in wanted.items():
        with refusing_damage(path):
            for index, pixels in enumerate(stored_frames(path)):
                if index in positions:
                    position = positions.pop(index)
                    values = real_values(frames[position], pixels)
                    if voxels is None:
                        voxels = np.zeros((len(frames), *values.shape), values.dtype)
                    # A later frame may have a slope of its own, and need a wider type.
                    voxels = voxels.astype(np.promote_types(voxels.dtype, values.dtype), copy=False)
                    voxels[position] = values
            if positions:
                raise ValueError("frames are missing")
    return np.asarray(voxels)
