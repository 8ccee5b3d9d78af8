"""Reading the segments of a label map, a Slicer segmentation, a DICOM object or a folder of masks."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from vst_annotator.case.geometry import Grid, Region
from vst_annotator.case.image import Image
from vst_annotator.case.labels import regions_by_label
from vst_annotator.case.names import is_plain_anatomy, role_of_file_name
from vst_annotator.case.organ_type import IGNORE, OrganType
from vst_annotator.case.orientation import grid_of
from vst_annotator.case.placement import extent_mm, extent_text, have_same_voxels
from vst_annotator.case.role_options import mask_stem
from vst_annotator.case.roles import named_organ
from vst_annotator.case.segments import Segment, Terminology, segments_of_labels
from vst_annotator.case.slice_masks import ignores_stacking, region_of_stack
from vst_annotator.errors import InputError
from vst_annotator.io.archives import is_archive, read_unpacked
from vst_annotator.io.choice import frame_index
from vst_annotator.io.geojson import geojson_segments, is_geojson
from vst_annotator.io.volumes.files import Volume, is_listed_volume, read_volume, volume_suffix
from vst_annotator.io.volumes.pictures import is_picture, labels_of_colours, read_pixels

_REPRESENTATION_KEYS = ("Segmentation_MasterRepresentation", "Segmentation_SourceRepresentation")


def read_segments(
    path: Path,
    image: Image,
    roles: Sequence[str] = (),
    organ: OrganType | None = None,
    frame: int | None = None,
) -> list[Segment]:
    """The segments of a file or folder, each on its own grid. An empty file holds one empty segment.

    `frame` is the image's, and picks the same frame of a mask that has several.
    """
    if is_archive(path):
        read = partial(read_segments, image=image, roles=roles, organ=organ, frame=frame)
        return [
            replace(each, source=str(path / Path(each.source).name)) for each in read_unpacked(path, read)
        ]
    if not path.is_dir() or not (masks := _mask_files(path)):
        return _file_segments(path, image, frame) or [Segment(Region.union(), image.grid, source=str(path))]
    asked = " ".join(roles).casefold()
    organ = organ or named_organ((), roles)
    segments = []
    for file in masks:
        stem = mask_stem(file.name)
        # Most of a hundred organs need not be read at all.
        is_other_anatomy = role_of_file_name(stem, organ) == IGNORE and is_plain_anatomy(stem, organ)
        if not is_other_anatomy or stem.casefold() in asked:
            segments += _file_segments(file, image, frame)
    return segments


def _mask_files(folder: Path) -> list[Path]:
    """None in a folder of DICOM, which is read as a whole."""
    files = [file for file in sorted(folder.iterdir()) if file.is_file() and not file.name.startswith(".")]
    # TotalSegmentator leaves a preview picture beside its masks.
    if volumes := [file for file in files if is_listed_volume(file)]:
        return volumes
    return [file for file in files if is_picture(file) or file.suffix.lower() == ".geojson"]


def _file_segments(path: Path, image: Image, frame: int | None) -> list[Segment]:
    if path.is_dir() or not (is_picture(path) or is_geojson(path) or volume_suffix(path)):
        from vst_annotator.io.dicom.masks import read_dicom_segments

        return read_dicom_segments(path, image)
    if is_geojson(path):
        return geojson_segments(path, image)
    if is_picture(path):
        pixels = read_pixels(path, frame, is_mask=True)
        labels = (labels_of_colours(pixels) if pixels.ndim == 3 else pixels)[None]
        return segments_of_labels(labels, _pixel_grid(labels, image, path), str(path))
    return segments_of_volume(read_volume(path), image, path, frame)


def segments_of_volume(volume: Volume, image: Image, path: Path, frame: int | None = None) -> list[Segment]:
    """`path` is its file, or a name for a volume that has none."""
    volume = replace(volume, grid=_mask_grid(volume, image, path))
    if any(re.fullmatch(r"Segment\d+_ID", key) for key in volume.fields):
        segments = _slicer_segments(volume, path)
    else:
        segments = _label_segments(volume, path, frame)
    if image.stack and ignores_stacking(volume.grid, image.stack):
        restacked = [region_of_stack(segment.region, image.stack) for segment in segments]
        return [
            replace(s, region=region, grid=grid)
            for s, (region, grid) in zip(segments, restacked, strict=True)
        ]
    return segments


def _label_segments(volume: Volume, path: Path, frame: int | None) -> list[Segment]:
    labels = volume.voxels
    if volume.colour and labels.shape[3] > 2 and frame is None:
        labels = labels_of_colours(labels)
    elif labels.ndim == 4:
        count = labels.shape[3]
        if count > 1 and frame is None:
            raise InputError(f"The mask {path} holds {count} frames. Save each as a mask of its own.")
        labels = labels[..., frame_index(count, frame, path) if count > 1 else 0]
    segments = segments_of_labels(labels, volume.grid, str(path))
    return [replace(each, name=volume.label_names.get(each.label or 0, "")) for each in segments]


def _mask_grid(volume: Volume, image: Image, path: Path) -> Grid:
    if volume.flat or image.picture:
        return _flat_grid(volume, image, path)
    own, stored = volume.grid, image.stored_grid or image.grid
    if image.qform_grid and have_same_voxels(own, image.qform_grid):  # Drawn in an ITK-based tool.
        return stored
    if _has_lost_its_geometry(own, stored) and not (image.stack and ignores_stacking(own, image.stack)):
        raise InputError(
            f"The mask {path} has the image's size, but not its place: its origin is 0, as when a bare array "
            f"is saved. The mask spans {extent_text(own)}; the image spans {extent_text(stored)}. "
            "Save it with the image's origin, spacing and directions."
        )
    return own


def _has_lost_its_geometry(mask: Grid, image: Grid) -> bool:
    if any(mask.origin_mm) or sorted(mask.shape) != sorted(image.shape):
        return False
    return bool(np.abs(extent_mm(mask) - extent_mm(image)).max() > max(image.spacing_mm))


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
    if "Fractional labelmap" in (volume.fields.get(key) for key in _REPRESENTATION_KEYS):
        layers = (layers > 0).view(np.uint8)  # From −108 outside to 108 inside, a layer for each segment.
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
