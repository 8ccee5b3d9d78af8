"""Reading the segments of a label map, a Slicer segmentation, a DICOM object or a folder of masks."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from vst_annotator.case.geometry import Grid, Region
from vst_annotator.case.image import Image
from vst_annotator.case.labels import regions_by_label
from vst_annotator.case.names import role_of_file_name
from vst_annotator.case.organ_type import IGNORE, OrganType
from vst_annotator.case.orientation import grid_of
from vst_annotator.case.role_options import mask_stem
from vst_annotator.case.roles import named_organ
from vst_annotator.case.segments import Segment, Terminology, segments_of_labels
from vst_annotator.case.slice_masks import ignores_stacking, region_of_stack
from vst_annotator.errors import InputError
from vst_annotator.io.volumes.files import Volume, read_volume, volume_suffix
from vst_annotator.io.volumes.pictures import is_picture, labels_of_colours, read_pixels


def read_segments(
    path: Path, image: Image, roles: Sequence[str] = (), organ: OrganType | None = None
) -> list[Segment]:
    """The segments of a file or folder, each on its own grid. An empty file holds one empty segment."""
    if not path.is_dir():
        return _file_segments(path, image) or [Segment(Region.union(), image.grid, source=str(path))]
    files = [file for file in sorted(path.iterdir()) if file.is_file() and not file.name.startswith(".")]
    # TotalSegmentator leaves a preview picture beside its masks.
    masks = [file for file in files if volume_suffix(file)] or [
        file for file in files if is_picture(file) or file.suffix.lower() == ".dcm"
    ]
    if not masks:
        raise InputError(f"The folder {path} holds no masks.")
    # Most of a hundred organs need not be read at all.
    asked = " ".join(roles).casefold()
    organ = organ or named_organ((), roles)
    stems = {file: mask_stem(file.name) for file in masks}
    wanted = [
        f for f, stem in stems.items() if role_of_file_name(stem, organ) != IGNORE or stem.casefold() in asked
    ]
    return [segment for file in wanted for segment in _file_segments(file, image)]


def _file_segments(path: Path, image: Image) -> list[Segment]:
    if is_picture(path):
        pixels = read_pixels(path, palette_indices=True)
        labels = (labels_of_colours(pixels) if pixels.ndim == 3 else pixels)[None]
        return segments_of_labels(labels, _pixel_grid(labels, image, path), str(path))
    if not volume_suffix(path):
        from vst_annotator.io.dicom.masks import read_dicom_segments

        return read_dicom_segments(path, image)
    return segments_of_volume(read_volume(path), image, path)


def segments_of_volume(volume: Volume, image: Image, path: Path) -> list[Segment]:
    """`path` is its file, or a name for a volume that has none."""
    if volume.flat or image.picture:
        volume = replace(volume, grid=_flat_grid(volume, image, path))
    segments = _volume_segments(volume, path)
    if image.stack and ignores_stacking(volume.grid, image.stack):
        restacked = [region_of_stack(segment.region, image.stack) for segment in segments]
        return [
            replace(s, region=region, grid=grid)
            for s, (region, grid) in zip(segments, restacked, strict=True)
        ]
    return segments


def _volume_segments(volume: Volume, path: Path) -> list[Segment]:
    if any(re.fullmatch(r"Segment\d+_ID", key) for key in volume.fields):
        return _slicer_segments(volume, path)
    labels = volume.voxels
    if volume.colour and labels.shape[3] > 2:
        labels = labels_of_colours(labels)
    elif labels.ndim == 4:
        if labels.shape[3] > 1:
            raise InputError(
                f"The mask {path} holds {labels.shape[3]} frames. Save each as a mask of its own."
            )
        labels = labels[..., 0]
    return segments_of_labels(labels, volume.grid, str(path))


def _pixel_grid(labels: np.ndarray, image: Image, path: Path) -> Grid:
    """A mask without geometry lies on its image pixel for pixel."""
    grid = image.stored_grid or image.grid
    if labels.shape[:3] != grid.shape:
        sizes = [" × ".join(map(str, shape[2::-1])) for shape in (labels.shape, grid.shape)]
        raise InputError(
            f"The mask {path} has no position in the patient, so it must have the image's size; "
            f"it has {sizes[0]} pixels and the image {sizes[1]}."
        )
    return grid


def _flat_grid(volume: Volume, image: Image, path: Path) -> Grid:
    grid = image.stored_grid or image.grid
    if not image.picture:
        return (
            volume.grid
            if grid.shape[0] == 1 and grid.origin_mm[2] == 0
            else _pixel_grid(volume.voxels, image, path)
        )
    if volume.grid.shape == grid.shape and np.allclose(volume.grid.origin_mm, 0):
        return grid
    # A cropped mask that was drawn before the picture was calibrated counts in pixels.
    if np.allclose(volume.grid.spacing_mm[1:], 1):
        scale = np.array(grid.spacing_mm[::-1])
        return grid_of(volume.grid.shape, scale * volume.grid.origin_mm, scale * volume.grid.steps_mm)
    return volume.grid


def _slicer_segments(volume: Volume, path: Path) -> list[Segment]:
    layers = volume.voxels if volume.voxels.ndim == 4 else volume.voxels[..., None]
    regions = [regions_by_label(layers[..., layer], str(path)) for layer in range(layers.shape[3])]
    numbers = sorted(
        int(found[1]) for key in volume.fields if (found := re.fullmatch(r"Segment(\d+)_ID", key))
    )
    segments = []
    for number in numbers:
        prefix = f"Segment{number}_"
        fields = {
            key.removeprefix(prefix): text for key, text in volume.fields.items() if key.startswith(prefix)
        }
        try:
            # Before Slicer 4.11 each segment had a layer of its own, and neither field.
            layer = regions[int(fields.get("Layer", number))]
            label = int(fields["LabelValue"]) if "LabelValue" in fields else next(iter(layer), 1)
        except (ValueError, IndexError) as error:
            raise InputError(f"{path} is damaged: segment {number} has no valid layer or label.") from error
        tags = dict(tag.partition(":")[::2] for tag in fields.get("Tags", "").split("|"))
        terminology = Terminology.parse(tags.get("TerminologyEntry", ""))
        region = layer.get(label) or Region.union()
        name = fields.get("Name") or fields["ID"]
        segment = Segment(region, volume.grid, name, fields["ID"], label, terminology, str(path))
        segments.append(segment.with_tags(tags))
    return segments
