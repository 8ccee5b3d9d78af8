"""Hashes of a report's content, and of the images and the pack that its proposals rest on."""

import hashlib
import math
from dataclasses import MISSING, fields, is_dataclass
from functools import cache
from typing import Any

import msgspec
import numpy as np

from vst_annotator.case.case import Case
from vst_annotator.case.image import Image
from vst_annotator.files import file_hash
from vst_annotator.memo import memoised
from vst_annotator.packs.pack import Pack
from vst_annotator.packs.storage import pack_file

_DIGITS = 16
# Positions are rounded to this, as programs read one header differently in its last digits.
# It is irrational, so that no round number lies halfway between two steps.
_POSITION_STEP_MM = math.pi / 100


def content_hash(value: object) -> str:
    """SHA-256 of dataclasses and plain values. It is the same whichever format they were stored in."""
    return hashlib.sha256(msgspec.json.encode(_canonical(value), order="sorted")).hexdigest()


@memoised
def pack_hash(pack: Pack) -> str:
    """Of the rules, thresholds, terms and models. Phrases and the window alter no proposal."""
    names = [f"models/{path.name}" for path in pack.folder.glob("models/*.npz")]
    models = {name: file_hash(pack_file(pack.folder, name)) for name in names}
    manifest = pack.manifest
    return content_hash([manifest.predictors, manifest.checks, manifest.organ, pack.terms, models])[:_DIGITS]


@memoised
def voxels_hash(image: Image) -> str:
    """Of every value, whatever type it is stored as."""
    values = image.voxels if image.colour is None else image.colour
    digest = hashlib.sha256(repr(values.shape).encode())
    for plane in values:
        with np.errstate(invalid="ignore"):
            as_integers = np.ascontiguousarray(plane, "<i2")
        is_exact = plane.dtype == as_integers.dtype or np.array_equal(plane, as_integers)
        digest.update(as_integers if is_exact else np.ascontiguousarray(plane, "<f4"))
    return digest.hexdigest()[:_DIGITS]


def phase_hashes(case: Case) -> dict[str, str]:
    """Of the values and the position of each further phase."""
    hashes = {}
    for phase, image in case.other_phases.items():
        corners_mm = image.grid.to_world(np.vstack([np.zeros(3), np.diag(image.grid.shape)]))
        corners = np.rint(corners_mm / _POSITION_STEP_MM).tolist()
        hashes[str(phase)] = content_hash([voxels_hash(image), corners])[:_DIGITS]
    return hashes


def _canonical(value: Any) -> Any:
    """Signed reports hold hashes of this form, so it must not change."""
    if isinstance(value, str | bool):
        return value
    if isinstance(value, int | float):
        return f"{value + 0.0:.6e}"  # Other RDF tools keep seven digits. Adding 0.0 turns −0 into 0.
    if isinstance(value, tuple | list):
        return [_canonical(item) for item in value]
    if isinstance(value, dict):
        return {key: _canonical(item) for key, item in value.items()}
    if is_dataclass(value):
        # A field at its default is left out, so that a later release can add fields.
        kind: type = type(value)
        found = ((name, getattr(value, name), default) for name, default in field_defaults(kind).items())
        return {name: _canonical(item) for name, item, default in found if item != default}
    return value


@cache
def field_defaults(kind: type) -> dict[str, Any]:
    """Of a dataclass. A field without a default has MISSING."""
    return {
        field.name: field.default if field.default_factory is MISSING else field.default_factory()
        for field in fields(kind)
    }
