"""Pictures that are all tissue, as when a finding is cropped out or a linear probe's field fills the frame.

The teaching images are whole screens, too small to show speckle. Without these, a picture that has no dark
surround looks most like made-up noise.
"""

import numpy as np
from PIL import Image
from scipy import ndimage


def ultrasound_close_ups(pictures, is_ultrasound, seed=0):
    """Parts of the ultrasound among `pictures`, and simulations; each with the number of its source."""
    random = np.random.default_rng(seed)
    parts = [(index, close_up(pictures[index], random)) for index in np.flatnonzero(is_ultrasound).repeat(2)]
    return parts + [(len(pictures) + number, simulated_ultrasound(random)) for number in range(200)]


def close_up(pixels, random):
    """A part of a picture, near the middle of what is bright in it."""
    picture = Image.fromarray(np.asarray(pixels, np.uint8))
    size = np.array(picture.size)
    half = size.min() * random.uniform(0.18, 0.32) * random.uniform((1, 0.7), (1.3, 1))
    middle = np.array(ndimage.center_of_mass(pixels)[::-1]) + random.normal(0, 0.07, 2) * size
    middle = middle.clip(half, size - half)
    return np.asarray(picture.crop((*(middle - half), *(middle + half))))


def simulated_ultrasound(random):
    """A B-mode image: random scatterers, blurred by a pulse that is wider than deep, in decibels."""
    rows = int(np.exp(random.uniform(4.3, 5.7)))
    shape = rows, int(rows * random.uniform(0.9, 1.8))
    depth = random.uniform(0.6, 1.4)
    pulse = depth, depth * random.uniform(1.7, 4)
    looks = int(random.integers(1, 4))  # Scanners average several, to calm the speckle.
    scatterers = random.normal(size=(2 * looks, *shape)) * 10 ** (_echogenicity_db(shape, random) / 20)
    power = np.sum(ndimage.gaussian_filter(scatterers, (0, *pulse)) ** 2, axis=0)
    decibels = ndimage.gaussian_filter(10 * np.log10(power / np.median(power)), random.uniform(0.3, 1))
    grey = (decibels / random.uniform(40, 70) + random.uniform(0.3, 0.55)).clip(0, 1)
    grey = 255 * grey ** random.uniform(1, 2) + random.normal(0, random.uniform(0, 2), shape)
    for edge in (np.s_[:, : random.integers(1, rows // 6)], np.s_[:, -random.integers(1, rows // 6) :]):
        if random.random() < 0.2:  # The field ends within the picture.
            grey[edge] = 0
    return grey.clip(0, 255).astype(np.uint8)


def _echogenicity_db(shape, random):
    """Uneven tissue under curved layers, with up to two rounded masses and what they cast behind them."""
    rows = shape[0]
    down, across = np.indices(shape) / rows

    def waves(deep, wide):
        field = ndimage.gaussian_filter(random.normal(size=shape), (deep * rows, wide * rows))
        return (field - field.mean()) / field.std()

    bent = down + random.uniform(0, 0.08) * waves(0.3, 0.3)
    layers = ndimage.map_coordinates(
        waves(random.uniform(0.006, 0.02), 0.15), (bent * rows, across * rows), order=1, mode="reflect"
    )
    is_layered = (bent < random.uniform(-0.1, 0.5)) | (bent > random.uniform(0.6, 1.3))
    level = random.uniform(3, 8) * layers * is_layered + random.uniform(0, 4) * waves(0.05, 0.09)
    level += random.uniform(0, 3) * waves(0.012, 0.025) + random.normal(-2, 5) * down
    for _ in range(random.integers(3)):
        row, column = random.uniform((0.3, 0.2), (0.7, shape[1] / rows - 0.2))
        height = random.uniform(0.08, 0.35)
        radius = np.hypot(down - row, (across - column) / random.uniform(0.9, 1.8)) / height
        mass = ndimage.gaussian_filter(1.0 * (radius + 0.1 * waves(0.06, 0.06) < 1), random.uniform(1, 4))
        level += random.uniform(-22, 5) * mass + random.normal(0, 8) * mass.cumsum(axis=0) / rows
    return level
