"""The record of how features were extracted, which is saved beside a feature table and in a pack."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import msgspec

from vst_annotator.errors import InputError
from vst_annotator.features.family import family
from vst_annotator.features.settings import DEFAULT_BINS, DEFAULT_SETTINGS, FeatureSettings, without_tag
from vst_annotator.files import PathLike, write_bytes
from vst_annotator.version import __version__

IN_PACK = "features.json"
_MOST_BYTES = 1 << 20
_AGGREGATIONS = {
    "3d-merged": "in 3D, with the 13 directions merged",
    "3d-averaged": "in 3D, and averaged over the 13 directions",
    "2.5d-merged": "in 2D, with slices and directions merged (2.5D)",
    "2.5d-averaged": "in 2D, with the slices merged (2.5D), and averaged over the 4 directions",
    "2d-merged": "in 2D, with the 4 directions merged, and averaged over the slices",
    "2d-averaged": "in 2D, and averaged over slices and directions",
}


@dataclass(frozen=True)
class Extraction:
    version: str  # Of VSTAnnotator.
    families: tuple[str, ...]
    settings: FeatureSettings
    seed: (
        int | None
    )  # Of the training or of the disturbed outlines. Features themselves owe nothing to chance.
    methods: str  # All of it in sentences, for a paper.

    @classmethod
    def of(cls, families: Iterable[str], seed: int | None = None) -> "Extraction":
        """From the names of the families, with the tags of their settings."""
        tagged = tuple(families)
        settings = next(filter(lambda each: each.tag, map(FeatureSettings.of_name, tagged)), DEFAULT_SETTINGS)
        plain = tuple(dict.fromkeys(map(without_tag, tagged)))
        return cls(__version__, plain, settings, seed, " ".join(_sentences(plain, settings, seed)))

    def to_json(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self)) + b"\n"

    def write_beside(self, table: Path) -> None:
        write_bytes(table.with_suffix(".settings.json"), self.to_json())


def read_settings(path: PathLike) -> FeatureSettings:
    """From the record of a table or a pack, or from a JSON file that holds only settings."""
    path = Path(path, IN_PACK) if Path(path).is_dir() else Path(path)
    try:
        if path.stat().st_size > _MOST_BYTES:
            raise InputError(f"{path} is too large to hold settings.")
        content = msgspec.json.decode(path.read_text("utf-8-sig"), type=dict[str, Any])
        given = msgspec.convert(content.get("settings", content), dict[str, Any])
    except OSError as error:
        raise InputError(f"Cannot read settings from {path}: {error.strerror}.") from error
    except (ValueError, RecursionError, msgspec.MsgspecError) as error:
        raise InputError(f"Cannot read settings from {path}: {error}.") from error
    names = [field.name for field in fields(FeatureSettings)]
    if unknown := sorted(given.keys() - names):
        raise InputError(f"{path} has the unknown setting {unknown[0]!r}. There are: {', '.join(names)}.")
    return FeatureSettings(**given)


def _sentences(families: tuple[str, ...], settings: FeatureSettings, seed: int | None) -> Iterator[str]:
    yield f"Features of the families {', '.join(families)} were extracted with VSTAnnotator {__version__}."
    if configurable := [name for name in families if family(name).configure]:
        if len(configurable) < len(families):
            yield f"The following applies to {', '.join(configurable)}."
        yield from _preparation(settings)
        yield from _discretisation(settings, configurable)
        yield f"Texture matrices were counted between touching voxels {_AGGREGATIONS[settings.aggregation]}."
    if seed is not None:
        yield f"The random seed was {seed}."


def _preparation(settings: FeatureSettings) -> Iterator[str]:
    if settings.normalise:
        yield f"Each image was normalised to a mean of 0 and a standard deviation of {settings.normalise:g}."
    if isinstance(size := settings.resample, tuple):
        spacing = " × ".join(f"{step:g} mm" if step else "the original spacing" for step in size)
    else:
        spacing = f"{size or 0:g} mm" + ("" if settings.is_3d else " in plane")
    if size:
        yield f"Images were resampled to {spacing} by {settings.interpolation} interpolation."
        yield "Masks were interpolated linearly and thresholded at 0.5."
    else:
        yield "Images were not resampled."
    if settings.range:
        ends = zip(("from", "up to"), settings.range, strict=True)
        limits = " ".join(f"{word} {end:g}" for word, end in ends if end is not None)
        yield f"Masks were resegmented to intensities {limits or 'of any value'}."
    if settings.outliers:
        yield f"Voxels over {settings.outliers:g} standard deviations from the lesion's mean were left out."
    if settings.log_sigma:
        sigmas = ", ".join(f"{sigma:g}" for sigma in settings.log_sigma)
        yield f"Features were also taken after scale-normalised LoG filters with σ of {sigmas} mm."
    if settings.wavelet:
        yield f"Features were also taken from the undecimated {settings.wavelet} wavelet bands of level 1."


def _discretisation(settings: FeatureSettings, families: list[str]) -> Iterator[str]:
    if settings.bin_width:
        yield f"Intensities were discretised to a fixed bin width of {settings.bin_width:g}."
    else:
        yield f"Intensities were discretised to a fixed number of {settings.bins or DEFAULT_BINS} bins."
        if not settings.bins and {"intensity", "glcm"} & set(families):
            yield "In intensity and glcm, a lesion with a narrower range of integers had a bin for each."
    if settings.ivh_bins:
        yield f"The intensity-volume histogram had {settings.ivh_bins} bins."
    if settings.ivh_bin_width:
        yield f"The intensity-volume histogram had bins of {settings.ivh_bin_width:g}."
