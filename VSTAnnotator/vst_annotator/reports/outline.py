"""A lesion's voxels as a report stores them, to find the lesion again after an edit."""

from __future__ import annotations

import math
import zlib
from dataclasses import dataclass

import numpy as np

from vst_annotator.errors import InputError
from vst_annotator.imaging.geometry import Index, Region, as_index


@dataclass(frozen=True)
class Outline:
    start: Index
    shape: Index
    bits: bytes  # One per voxel in C order, deflated.

    @classmethod
    def of(cls, region: Region) -> Outline:
        return cls(region.start, as_index(region.voxels.shape), zlib.compress(np.packbits(region.voxels)))

    def region(self) -> Region:
        size = math.prod(self.shape)
        try:
            packed = zlib.decompressobj().decompress(self.bits, size // 8 + 1)
            voxels = np.unpackbits(np.frombuffer(packed, np.uint8))[:size].reshape(self.shape)
        except (zlib.error, ValueError, OverflowError) as error:
            raise InputError(f"The report holds a damaged outline: {error}.") from error
        return Region(self.start, voxels.view(bool))
