"""Reading images and masks from files into a Case."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from vst_annotator.case.assembly import build_case, overlap_notes, parse_phase
from vst_annotator.case.case import Case, Phase
from vst_annotator.case.geometry import Region
from vst_annotator.case.image import Image
from vst_annotator.case.organ_type import LESION, OrganType
from vst_annotator.case.placement import place
from vst_annotator.case.stacking import image_from_array, image_from_picture
from vst_annotator.errors import InputError
from vst_annotator.files import PathLike
from vst_annotator.io.frames import frame_index
from vst_annotator.io.masks import read_segments
from vst_annotator.io.volumes.files import read_volume, volume_suffix
from vst_annotator.io.volumes.pictures import is_picture, read_pixels


def read_image(
    path: PathLike, *, series: str | None = None, frame: int | None = None, pixel_mm: float | None = None
) -> Image:
    """NRRD, NIfTI, MetaImage, a picture, or a DICOM file or folder.

    `series` chooses among a folder's series, `frame` (from 1) among a file's frames, and `pixel_mm`
    calibrates a picture that has no spacing of its own.
    """
    path = _existing(path)
    pixel_size = None if pixel_mm is None else (pixel_mm, pixel_mm)
    if is_picture(path) and not path.is_dir():
        return image_from_picture(read_pixels(path, frame), pixel_size)
    if path.is_dir() or not volume_suffix(path):
        from vst_annotator.io.dicom.series import read_dicom_image

        return read_dicom_image(path, series, frame, pixel_size)
    volume = read_volume(path)
    voxels = volume.voxels
    if voxels.ndim == 4 and "Segment0_ID" in volume.fields:
        voxels = voxels.max(axis=3)  # A segmentation's layers are neither colours nor frames.
    elif voxels.ndim == 4 and not volume.colour:
        voxels = voxels[..., frame_index(voxels.shape[3], frame, path)]
    if volume.flat and volume.grid.spacing_mm == (1, 1, 1) and (pixel_size or voxels.itemsize == 1):
        return image_from_picture(voxels[0], pixel_size)  # Converted from a picture: the 1 is no size.
    return image_from_array(voxels, volume.grid)


def read_case(
    image: PathLike,
    masks: PathLike | Iterable[PathLike] = (),
    *,
    roles: Iterable[str] = (),
    split: bool = True,
    phase: Phase | str | None = None,
    phase_images: Mapping[Phase, PathLike] | Mapping[str, PathLike] | Iterable[str] | None = None,
    case_id: str | None = None,
    pixel_mm: float | None = None,
    series: str | None = None,
    frame: int | None = None,
    role_masks: Mapping[str, PathLike] | None = None,
    organ: OrganType | None = None,
) -> Case:
    """A Case from an image and its masks.

    `roles` are "ROLE=SEGMENT" strings. `phase_images` maps other phases to their files, or lists them as
    "PHASE=FILE". Every segment of a file in `role_masks` has that role.
    """
    roles = list(roles)
    paths = [_existing(mask) for mask in ([masks] if isinstance(masks, str | os.PathLike) else masks)]
    others = _phase_paths(phase_images or {}, phase)
    main = read_image(image, series=series, frame=frame, pixel_mm=pixel_mm)
    segments = [
        segment for path in dict.fromkeys(paths) for segment in read_segments(path, main, roles, organ)
    ]
    for role, path in (role_masks or {}).items():
        segments += [replace(segment, role=role) for segment in read_segments(_existing(path), main)]
    other_phases = {name: read_image(path) for name, path in others.items()}
    return build_case(
        main,
        segments,
        roles=roles,
        split=split,
        phase=phase,
        other_phases=other_phases,
        case_id=case_id,
        organ=organ,
    )


def read_labels(path: PathLike, image: Image) -> dict[int, Region]:
    """A mask's labels on the image's grid, whatever their roles; the inverse of `write_labelmap`.

    Segments are numbered from 1 where their own values are fractions or are shared between layers.
    """
    segments = [segment for segment in read_segments(_existing(path), image) if segment.region.count]
    overlap_notes([replace(segment, role=LESION) for segment in segments], image.grid)
    labels = [int(segment.label or 0) for segment in segments]
    if len(set(labels) - {0}) < len(segments):
        labels = list(range(1, len(segments) + 1))
    return {label: place(s.region, s.grid, image.grid) for label, s in zip(labels, segments, strict=True)}


def _existing(path: PathLike) -> Path:
    if not os.path.exists(path):  # noqa: PTH110  Unlike Path.exists, it never raises.
        raise InputError(f"Cannot read {path}: there is no such file or folder.")
    return Path(path)


def _phase_paths(
    given: Mapping[Phase, PathLike] | Mapping[str, PathLike] | Iterable[str], own: Phase | str | None
) -> dict[Phase, Path]:
    pairs = given.items() if isinstance(given, Mapping) else [text.partition("=")[::2] for text in given]
    paths: dict[Phase, Path] = {}
    for name, path in pairs:
        if not path:
            raise InputError(f'Another phase is given as PHASE=FILE, not as "{name}".')
        phase = parse_phase(name)
        if phase in paths or (own and phase is parse_phase(own)):
            raise InputError(f"Two images are given for the {phase} phase.")
        paths[phase] = _existing(path)
    return paths
