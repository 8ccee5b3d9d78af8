"""DICOM SEG files, written without the engine's own writer."""

import highdicom as hd
import numpy as np
import pydicom
from pydicom.sr.codedict import codes

EMPTY = dict.fromkeys(["PatientSex", "AccessionNumber", "StudyID", "StudyDate", "StudyTime"], "")
KINDS = [
    (codes.SCT.AnatomicalStructure, codes.SCT.Liver),
    (codes.SCT.MorphologicallyAbnormalStructure, codes.SCT.Neoplasm),
    (codes.SCT.AnatomicalStructure, codes.SCT.Spleen),
]


def save_seg(path, files, labels, kind="BINARY"):
    descriptions = [hd.seg.SegmentDescription(n, f"S{n}", *pair, "MANUAL") for n, pair in enumerate(KINDS, 1)]
    sources = [pydicom.dcmread(file) for file in files]
    seg = hd.seg.Segmentation(
        sources, labels, kind, descriptions, hd.UID(), 1, hd.UID(), 1, "a", "b", "c", "d"
    )
    seg.save_as(path)
    return path


def shuffle_frames(path):
    seg = pydicom.dcmread(path)
    order = np.random.default_rng(0).permutation(seg.NumberOfFrames)
    pixels = seg.pixel_array[order]
    seg.PixelData = pydicom.pixels.pack_bits(pixels) if seg.BitsAllocated == 1 else pixels.tobytes()
    seg.PerFrameFunctionalGroupsSequence = [seg.PerFrameFunctionalGroupsSequence[index] for index in order]
    seg.SharedFunctionalGroupsSequence[0].PixelMeasuresSequence[0].pop("SpacingBetweenSlices", None)
    seg.save_as(path)
