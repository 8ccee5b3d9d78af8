"""From stored values to real ones."""

import numpy as np


def rescaled(stored: np.ndarray, slope: float, intercept: float) -> np.ndarray:
    """`slope × stored + intercept`, in the narrowest type that holds it, so a CT stays at 16 bits."""
    dtype: type[np.number] = np.float64 if stored.dtype == np.float64 else np.float32
    if stored.dtype.kind != "f" and slope.is_integer() and intercept.is_integer():
        low, high = sorted(slope * int(value) + intercept for value in (stored.min(), stored.max()))
        whole: list[type[np.integer]] = [np.uint8, np.int16, np.int32]
        fitting = (
            t for t in whole[stored.itemsize > 1 :] if np.iinfo(t).min <= low and high <= np.iinfo(t).max
        )
        dtype = next(fitting, np.float64)
        slope, intercept = int(slope), int(intercept)
    # Whole numbers may wrap around on the way, and still arrive at the result that was shown to fit.
    values = stored.astype(dtype)
    if slope != 1:
        values *= np.array(slope).astype(dtype)
    values += np.array(intercept).astype(dtype)
    return values
