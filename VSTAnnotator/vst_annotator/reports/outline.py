"""A lesion's voxels as a report stores them, to find the lesion again after an edit."""

from __future__ import annotations

import math
import zlib
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from vst_annotator.case.geometry import Index, Region, as_index


@dataclass(frozen=True)
class Outline:
    start: Index
    shape: Index
    bits: bytes = field(repr=False)  # One per voxel in C order, deflated.

    @classmethod
    def of(cls, region: Region) -> Outline:
        return cls(region.start, as_index(region.voxels.shape), zlib.compress(np.packbits(region.voxels)))

    def packed(self) -> bytes:
        """The bits, inflated. Opening a report tries this, and refuses it on a ValueError."""
        length = (math.prod(self.shape) + 7) // 8
        with suppress(zlib.error):
            if len(packed := zlib.decompressobj().decompress(self.bits, length + 1)) == length:
                return packed
        raise ValueError("it holds a damaged outline")

    def region(self) -> Region:
        voxels = np.unpackbits(np.frombuffer(self.packed(), np.uint8), count=math.prod(self.shape))
        return Region(self.start, voxels.reshape(self.shape).view(bool))
