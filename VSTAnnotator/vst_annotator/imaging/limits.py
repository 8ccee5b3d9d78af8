"""How large an image may be. Headers are checked before any voxel is read."""

import math
from collections.abc import Sequence

from vst_annotator.errors import InputError

MOST_BYTES = 4 * 2**30


def check_size(shape: Sequence[int], voxel_bytes: int, what: str) -> None:
    size = math.prod(map(int, shape)) * voxel_bytes
    if not 0 < size <= MOST_BYTES:
        raise InputError(
            f"{what} has {' × '.join(f'{int(length):,}' for length in shape)} voxels ({size / 2**30:,.1f} GiB); "
            f"the limit is {MOST_BYTES // 2**30} GiB. If that is its true size, crop it."
        )
