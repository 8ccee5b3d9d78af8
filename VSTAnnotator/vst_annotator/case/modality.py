"""What kind of scanner made an image, where the user says so."""

from dataclasses import replace

from vst_annotator.case.image import Image
from vst_annotator.errors import InputError

# As DICOM spells them. OT is "other", such as a map that was computed from a CT.
MODALITIES = ("CT", "MR", "PT", "NM", "US", "CR", "DX", "MG", "XA", "SM", "OT")
_EVERYDAY_NAMES = {"MRI": "MR", "PET": "PT", "SPECT": "NM", "ULTRASOUND": "US", "OTHER": "OT"}


def parse_modality(name: str) -> str:
    spelled = name.strip().upper()
    modality = _EVERYDAY_NAMES.get(spelled, spelled)
    if modality not in MODALITIES:
        raise InputError(f'"{name}" is not a modality. `modality` is one of: {", ".join(MODALITIES)}.')
    return modality


def with_modality(image: Image, name: str | None) -> Image:
    """The image as the user describes it. That cannot make a CT of what DICOM calls something else."""
    if name is None:
        return image
    modality = parse_modality(name)
    if modality == "CT" and image.modality not in ("", "OT", "CT"):
        raise InputError(f"`modality='CT'` contradicts the image's files, which say {image.modality}.")
    return replace(image, modality=modality, modality_is_given=True)
