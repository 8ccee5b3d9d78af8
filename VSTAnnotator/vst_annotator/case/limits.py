"""How large an input may be. Headers are checked before any voxel is read."""

import math
from collections.abc import Sequence

from vst_annotator.errors import InputError

MOST_BYTES = 4 * 2**30
MOST_FILES = 50_000
MOST_LESIONS = 10_000


def check_size(shape: Sequence[int], voxel_bytes: int, what: str) -> None:
    size = math.prod(map(int, shape)) * voxel_bytes
    if not 0 < size <= MOST_BYTES:
        lengths = " × ".join(f"{int(length):,}" for length in shape)
        raise InputError(
            f"{what} has {lengths} voxels ({size / 2**30:,.1f} GiB); the limit is {MOST_BYTES // 2**30} GiB. "
            "If that is its true size, crop it."
        )


def check_lesion_count(count: int) -> None:
    if count > MOST_LESIONS:
        raise InputError(
            f"The masks hold over {MOST_LESIONS:,} islands. Remove the specks, or give `split=False`."
        )


def out_of_memory(path: object) -> InputError:
    return InputError(f"There is not enough memory to read {path}. Crop the image, or close other programs.")
