"""Drawn nodules whose appearance is known, and tables and examples of them to train on."""

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from support.phantoms import case_of
from vst_annotator.features.family import family
from vst_annotator.io.tables.csv_files import write_csv
from vst_annotator.packs.examples import Example

SPACING = (2.0, 0.7, 0.7)
NAMES = family("intensity").names


def nodule(radius_mm=7, lobes=0, depth=0.2, spicules=0, fade_mm=0.4, hu=30, stretch=1, noise_hu=15, seed=0):
    """Voxels and mask of a nodule in lung. Its spicules are not in the mask."""
    z, y, x = np.meshgrid(
        *(np.arange(-n, n + 1) * s for n, s in zip((5, 36, 36), SPACING, strict=True)), indexing="ij"
    )
    angle, across = np.arctan2(y, x), np.hypot(y * stretch, x)
    mask = np.hypot(across / (1 + depth * (lobes > 0) * np.cos(lobes * angle)), z) < radius_mm
    dense = mask.astype(float)
    if spicules:
        beside = across * np.abs((angle * spicules / (2 * np.pi)) % 1 - 0.5) * 2 * np.pi / spicules
        dense = np.maximum(dense, 0.6 * ((beside < 0.5) & (np.hypot(across, z) < radius_mm + 6)))
    dense = ndimage.gaussian_filter(dense, (0, fade_mm / SPACING[1], fade_mm / SPACING[2]))
    voxels = -850 + (hu + 850) * dense + np.random.default_rng(seed).normal(0, noise_hu, mask.shape)
    return voxels.round().astype(np.int16), mask


def nodule_case(**look):
    return case_of(*nodule(**look), spacing=SPACING)


def write_volume(path, array):
    image = sitk.GetImageFromArray(array.astype(np.uint8) if array.dtype == bool else array)
    image.SetSpacing(SPACING[::-1])
    sitk.WriteImage(image, str(path))
    return path.name


def write_nodule_table(folder, count=30):
    """Two nodules a patient: `border` is smooth or lobed, `density` a grade from 1 to 3, `rare` too rare."""
    rows, random = [], np.random.default_rng(0)
    for index in range(count):
        lobed, grade = index % 2, index % 3 + 1
        hu = -900 + 300 * grade + random.normal(0, 30)
        voxels, mask = nodule(random.uniform(5, 8), lobes=5 * lobed, hu=hu, seed=index)
        rows.append(
            {
                "case_id": f"{index:03}",
                "patient_id": f"P{index // 2}",
                "image": write_volume(folder / f"ct{index}.nrrd", voxels),
                "mask": write_volume(folder / f"mask{index}.nrrd", mask),
                "border": ("smooth", "lobed")[lobed],
                "density": grade,
                "rare": "yes" if index < 2 else "no",
            }
        )
    write_csv(folder / "table.csv", list(rows[0]), rows)
    return folder / "table.csv"


def plain_examples(labels, inputs=None, **fields):
    """One example per label of the term "t", each of another patient. `fields` are lists."""
    inputs = np.random.default_rng(0).normal(size=(len(labels), 4)) if inputs is None else inputs
    return [
        Example(
            **{"lesion": f"{i:04}", "patient": f"{i:04}", "origin": f"line {i + 2}"}
            | {name: values[i] for name, values in fields.items()},
            features=dict(zip(NAMES, row.tolist(), strict=False)),
            labels={"t": tuple(filter(None, label.split("|")))},
        )
        for i, (label, row) in enumerate(zip(labels, inputs, strict=True))
    ]
