"""Image noise, estimated so that vessels and edges among the samples do not inflate it."""

import numpy as np

MAD_TO_SD = 1.4826  # The standard deviation of Gaussian noise over its median absolute deviation.


def robust_sd(residuals: np.ndarray) -> float:
    """The standard deviation of residuals that are centred on 0, from their median magnitude."""
    return MAD_TO_SD * float(np.median(np.abs(residuals)))
