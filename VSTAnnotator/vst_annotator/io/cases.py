"""Reading images and masks, from files or from memory, into a Case."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date
from functools import partial
from pathlib import Path

import numpy as np

from vst_annotator.case.assembly import build_case, overlap_notes, parse_phase
from vst_annotator.case.case import Case, Phase
from vst_annotator.case.geometry import Region
from vst_annotator.case.image import Image
from vst_annotator.case.modality import with_modality
from vst_annotator.case.organ_type import LESION, OrganType
from vst_annotator.case.origin import given_date
from vst_annotator.case.patients import patient_key
from vst_annotator.case.placement import place
from vst_annotator.case.role_options import parse_role
from vst_annotator.case.segments import Segment
from vst_annotator.case.stacking import image_from_array, image_from_picture
from vst_annotator.errors import InputError
from vst_annotator.files import PathLike, existing
from vst_annotator.io.archives import is_archive, read_unpacked
from vst_annotator.io.choice import Choice
from vst_annotator.io.masks import read_segments, segments_of_volume
from vst_annotator.io.volumes.files import Volume, read_volume, volume_suffix
from vst_annotator.io.volumes.memory import (
    SimpleITKImage,
    image_of_array,
    volume_of_itk_image,
    volume_of_labels,
)
from vst_annotator.io.volumes.pictures import is_picture, read_pixels, stated_pixel_mm

ImageLike = PathLike | SimpleITKImage | np.ndarray
PhaseImages = Mapping[Phase, ImageLike] | Mapping[str, ImageLike] | Iterable[str]


def read_image(
    source: ImageLike,
    *,
    series: str | None = None,
    frame: int | None = None,
    pixel_mm: float | None = None,
    spacing_mm: Sequence[float] | None = None,
) -> Image:
    """NRRD, NIfTI, MetaImage, a picture, a DICOM file, folder or ZIP, a SimpleITK image, or an array.

    `series` chooses among a folder's series, `frame` (from 1) among a file's frames, and `pixel_mm`
    calibrates a picture that has no spacing of its own. An array has `spacing_mm` or `pixel_mm`.
    """
    return _read_image(source, Choice(series, frame), pixel_mm, spacing_mm)


def _read_image(
    source: ImageLike, choice: Choice, pixel_mm: float | None, spacing_mm: Sequence[float] | None
) -> Image:
    pixel_size = None if pixel_mm is None else (pixel_mm, pixel_mm)
    if isinstance(source, np.ndarray):
        return image_of_array(source, spacing_mm or pixel_size)
    if spacing_mm:
        raise InputError("`spacing_mm` is for an array. This image has a spacing of its own.")
    if isinstance(source, SimpleITKImage):
        return _image_of_volume(
            volume_of_itk_image(source, "The image"), Path("The image"), choice, pixel_size
        )
    path = existing(source)
    if is_picture(path) and not path.is_dir():
        return image_from_picture(read_pixels(path, choice.frame), pixel_size or stated_pixel_mm(path))
    if volume_suffix(path) and not path.is_dir():
        return _image_of_volume(read_volume(path), path, choice, pixel_size)
    if is_archive(path):
        read = partial(_read_image, choice=choice, pixel_mm=pixel_mm, spacing_mm=None)
        # A DICOM report is written from the image's files, so they last as long as its voxels.
        return read_unpacked(path, read, user=lambda image: image.voxels)
    from vst_annotator.io.dicom.series import read_dicom_image

    is_index = path.name.upper() == "DICOMDIR" and path.is_file()
    return read_dicom_image(path.parent if is_index else path, choice, pixel_size)


def _image_of_volume(
    volume: Volume, path: Path, choice: Choice, pixel_size: tuple[float, float] | None
) -> Image:
    voxels = volume.voxels
    if voxels.ndim == 4 and "Segment0_ID" in volume.fields:
        voxels = voxels.max(axis=3)  # A segmentation's layers are neither colours nor frames.
    elif voxels.ndim == 4 and not volume.colour:
        voxels = voxels[..., choice.frame_index(voxels.shape[3], path)]
    if volume.flat and volume.grid.spacing_mm == (1, 1, 1) and (pixel_size or voxels.itemsize == 1):
        return image_from_picture(voxels[0], pixel_size)  # Converted from a picture: the 1 is no size.
    image = image_from_array(voxels, volume.grid)
    return replace(image, qform_grid=volume.qform_grid, notes=(*image.notes, *volume.notes))


def read_case(
    image: ImageLike,
    masks: ImageLike | Iterable[ImageLike] = (),
    *,
    roles: Iterable[str] = (),
    split: bool = True,
    phase: Phase | str | None = None,
    phase_images: PhaseImages | None = None,
    case_id: str | None = None,
    pixel_mm: float | None = None,
    spacing_mm: Sequence[float] | None = None,
    series: str | None = None,
    frame: int | None = None,
    modality: str | None = None,
    patient_id: str | None = None,
    study_date: date | str | None = None,
    role_masks: Mapping[str, ImageLike] | None = None,
    organ: OrganType | None = None,
) -> Case:
    """A Case from an image and its masks, with `roles` as "ROLE=SEGMENT". See `api.read_case`."""
    roles = list(roles)
    named_masks = _named(masks)
    others = _phase_sources(phase_images or {}, phase)
    all_masks = [*named_masks.values(), *(role_masks or {}).values()]
    mask_paths = tuple(existing(mask) for mask in all_masks if isinstance(mask, str | os.PathLike))
    main = with_modality(
        _read_image(image, Choice(series, frame, mask_paths), pixel_mm, spacing_mm), modality
    )
    _require_one_space(image, [] if main.picture else all_masks, [source for source, _ in others.values()])
    segments = []
    for name, mask in named_masks.items():
        segments += _segments(mask, name, main, frame, roles, organ)
    for name, mask in (role_masks or {}).items():
        role = parse_role(name, organ)
        segments += [replace(segment, role=role) for segment in _segments(mask, f"mask_{role}", main, frame)]
    other_phases = {
        name: with_modality(_read_image(source, choice, None, spacing_mm), modality)
        for name, (source, choice) in others.items()
    }
    case = build_case(
        main,
        segments,
        roles=roles,
        split=split,
        phase=phase,
        other_phases=other_phases,
        case_id=case_id,
        organ=organ,
    )
    return with_given_origin(case, patient_id, study_date)


def with_given_origin(case: Case, patient_id: str | None, study_date: date | str | None) -> Case:
    """The case with the patient and the date that the user gave, which go before those of its files."""
    origin, key = case.image.origin, patient_key(patient_id or "")
    if patient_id and key and not case.image.patient_key:  # A name is never printed beside another ID.
        origin = replace(origin, patient_id=patient_id.strip())
    if study_date:
        origin = replace(origin, study_date=given_date(study_date))
    if origin == case.image.origin and not key:
        return case
    return replace(case, image=replace(case.image, origin=origin), patient_key=key or case.patient_key)


def read_labels(path: PathLike, image: Image) -> dict[int, Region]:
    """A mask's labels on the image's grid, whatever their roles; the inverse of `write_labelmap`.

    Segments are numbered from 1 where their own values are fractions or are shared between layers.
    """
    segments = [segment for segment in read_segments(existing(path), image) if segment.region.count]
    overlap_notes([replace(segment, role=LESION) for segment in segments], image.grid)
    labels = [int(segment.label or 0) for segment in segments]
    if len(set(labels) - {0}) < len(segments):
        labels = list(range(1, len(segments) + 1))
    return {label: place(s.region, s.grid, image.grid) for label, s in zip(labels, segments, strict=True)}


def _require_one_space(image: ImageLike, masks: list[ImageLike], phases: list[ImageLike]) -> None:
    """An array has no position in the patient, so what has one could lie on it only by chance."""
    is_array = isinstance(image, np.ndarray)
    if any(isinstance(phase, np.ndarray) != is_array for phase in phases):
        raise InputError("Either all phases are arrays, or none: an array has no position in the patient.")
    if is_array and not all(isinstance(mask, np.ndarray) for mask in masks):
        raise InputError(
            "The image is an array, which has no position in the patient. Give its masks as arrays too, "
            "or the image as a file or a SimpleITK image."
        )


def _named(masks: ImageLike | Iterable[ImageLike]) -> dict[str, ImageLike]:
    """Each mask once: a file under its path, and one in memory as "mask1", "mask2", by its place."""
    listed = [masks] if isinstance(masks, str | os.PathLike | SimpleITKImage | np.ndarray) else masks
    return {
        str(existing(mask)) if isinstance(mask, str | os.PathLike) else f"mask{place}": mask
        for place, mask in enumerate(listed, 1)
    }


def _segments(
    mask: ImageLike,
    name: str,
    image: Image,
    frame: int | None,
    roles: Sequence[str] = (),
    organ: OrganType | None = None,
) -> list[Segment]:
    if isinstance(mask, np.ndarray):
        volume = volume_of_labels(mask, image, name)
    elif isinstance(mask, SimpleITKImage):
        volume = volume_of_itk_image(mask, name)
    else:
        return read_segments(existing(mask), image, roles, organ, frame)
    return segments_of_volume(volume, image, Path(name), frame) or [
        Segment(Region.union(), image.grid, source=name)
    ]


def _phase_sources(given: PhaseImages, own: Phase | str | None) -> dict[Phase, tuple[ImageLike, Choice]]:
    pairs = given.items() if isinstance(given, Mapping) else [text.partition("=")[::2] for text in given]
    sources: dict[Phase, tuple[ImageLike, Choice]] = {}
    for name, source in pairs:
        if isinstance(source, str) and not source:
            example = {"PHASE": "FILE"}
            raise InputError(f'Another phase is given as `phase_images={example}`, not as "{name}".')
        phase = parse_phase(name)
        if phase in sources or (own and phase is parse_phase(own)):
            raise InputError(f"Two images are given for the {phase} phase.")
        sources[phase] = (
            _phase_file(source, phase) if isinstance(source, str | os.PathLike) else (source, Choice())
        )
    return sources


def _phase_file(source: PathLike, phase: Phase) -> tuple[ImageLike, Choice]:
    """From FILE, or from FOLDER:SERIES or FILE:FRAME where that holds several images."""
    before, _, after = os.fspath(source).rpartition(":")
    if os.path.exists(source) or not os.path.exists(before):  # noqa: PTH110
        return existing(source), Choice(phase=phase.value)
    path = Path(before)
    if not (volume_suffix(path) or is_picture(path)):
        return path, Choice(series=after, phase=phase.value)
    if not after.isdecimal():
        raise InputError(f'The frames of {path} are numbered from 1; "{after}" is not one of them.')
    return path, Choice(frame=int(after), phase=phase.value)
