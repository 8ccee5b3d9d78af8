"""How an image is prepared and its textures are counted: the choices that a methods section must state."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, get_type_hints

import msgspec

from vst_annotator.errors import InputError

DEFAULT_BINS = 32
MOST_LEVELS = 2048
MOST_IVH_BINS = 100_000
AGGREGATIONS = ("3d-merged", "3d-averaged", "2.5d-merged", "2.5d-averaged", "2d-merged", "2d-averaged")
INTERPOLATIONS = ("linear", "cubic")
WAVELETS = ("haar", "db2", "coif1")
# What each setting takes, where that is not any number.
_FORMS = {
    "resample": "one number, or three for x, y and z",
    "range": "two numbers, a lower and an upper limit",
    "log_sigma": "a list of numbers",
    "moran_geary": "true or false",
    **dict.fromkeys(("bins", "ivh_bins"), "a whole number"),
    **dict.fromkeys(("interpolation", "wavelet", "aggregation"), "a name"),
}
_TAG = re.compile(r"\[(.*)]")


@dataclass(frozen=True, kw_only=True)
class FeatureSettings:
    """The settings of the families `ibsi`, `intensity`, `shape` and `glcm`.

    They apply in this order: `normalise`, `resample` with its `interpolation`, `range`, `outliers`, the
    filters `log_sigma` and `wavelet`, and then `bins` or `bin_width`. The textures follow `aggregation`.
    """

    normalise: float | None = None  # The whole image gets a mean of 0 and this standard deviation.
    resample: float | tuple[float, float, float] | None = None  # In mm, as (x, y, z); 0 keeps an axis.
    interpolation: str = "linear"
    range: tuple[float | None, float | None] | None = None  # Other values are left out. None is no limit.
    outliers: float | None = None  # So are those over this many standard deviations from the mean.
    log_sigma: tuple[float, ...] = ()  # In mm.
    wavelet: str | None = None
    bins: int | None = None
    bin_width: float | None = None
    aggregation: str = "3d-merged"
    ivh_bins: int | None = None  # Of the intensity-volume histogram, which by default is not binned.
    ivh_bin_width: float | None = None
    moran_geary: bool = False

    def __post_init__(self) -> None:
        # One spelling for each value, so that 2 and 2.0, or a list and a tuple, are the same settings.
        for name, kind in _TYPES.items():
            given = getattr(self, name)
            try:
                plain = msgspec.to_builtins(given, enc_hook=lambda array: array.tolist())
                object.__setattr__(self, name, msgspec.convert(plain, kind))
            except (msgspec.ValidationError, AttributeError):
                raise InputError(f"`{name}` must be {_FORMS.get(name, 'a number')}, not {given!r}.") from None
        self._check_numbers()
        self._check_choices()

    def _check_numbers(self) -> None:
        for name in ("normalise", "outliers", "bin_width", "ivh_bin_width"):
            _require_positive(name, getattr(self, name))
        for sigma in self.log_sigma:
            _require_positive("log_sigma", sigma)
        if len(set(self.log_sigma)) < len(self.log_sigma):
            raise InputError("`log_sigma` lists a value twice.")
        if isinstance(self.resample, tuple):
            for step in self.resample:
                _require_positive("resample", step or None)
        else:
            _require_positive("resample", self.resample)
        for name, most in (("bins", MOST_LEVELS), ("ivh_bins", MOST_IVH_BINS)):
            if (count := getattr(self, name)) is not None and not 2 <= count <= most:
                raise InputError(f"`{name}` must be from 2 to {most:,}, not {count}.")
        low, high = self.limits
        if not low < high or not all(math.isfinite(end) for end in self.range or () if end is not None):
            raise InputError(f"`range` must be two numbers, the lower one first, not {low:g} and {high:g}.")

    def _check_choices(self) -> None:
        for count, width in (("bins", "bin_width"), ("ivh_bins", "ivh_bin_width")):
            if getattr(self, count) and getattr(self, width):
                raise InputError(f"Give `{count}` or `{width}`, not both.")
        choices = {"aggregation": AGGREGATIONS, "interpolation": INTERPOLATIONS, "wavelet": WAVELETS}
        for name, allowed in choices.items():
            if (choice := getattr(self, name)) is not None and choice not in allowed:
                raise InputError(f"`{name}` must be one of {', '.join(allowed)}, not {choice!r}.")

    @property
    def limits(self) -> tuple[float, float]:
        """The ends of `range`, infinite where it has none."""
        low, high = self.range or (None, None)
        return -math.inf if low is None else low, math.inf if high is None else high

    @property
    def is_3d(self) -> bool:
        """Whether resampling, filters and textures reach across slices."""
        return self.aggregation.startswith("3d")

    @property
    def merges_directions(self) -> bool:
        return self.aggregation.endswith("merged")

    @cached_property
    def tag(self) -> str:
        """What differs from the defaults, as in "[resample=2.0;bins=16]", to follow a family's name.

        Other settings make another feature. So models and reports store it under a name with the tag, and
        it is never mistaken for the feature of the plain name.
        """
        changed = (field.name for field in fields(self) if getattr(self, field.name) != field.default)
        entries = [f"{name}={msgspec.json.encode(getattr(self, name)).decode()}" for name in changed]
        # The first underscore of a feature's name ends the name of its family.
        return f"[{';'.join(entries)}]".replace("_", "-") if entries else ""

    @classmethod
    def of_name(cls, family_name: str) -> FeatureSettings:
        """The settings in the tag of a family's name."""
        if not (tag := _TAG.search(family_name)):
            return DEFAULT_SETTINGS
        entries = (entry.partition("=") for entry in tag[1].split(";"))
        try:
            return cls(**{name.replace("-", "_"): msgspec.json.decode(text) for name, _, text in entries})
        except (msgspec.DecodeError, TypeError):
            raise InputError(f"The settings {tag[0]} are damaged, or need a newer VSTAnnotator.") from None


def without_tag(name: str) -> str:
    """The plain name of a family or a feature."""
    return _TAG.sub("", name)


def _require_positive(name: str, value: float | None) -> None:
    if value is not None and not 0 < value < math.inf:
        raise InputError(f"`{name}` must be a positive number, not {value:g}.")


_TYPES: dict[str, Any] = get_type_hints(FeatureSettings)
DEFAULT_SETTINGS = FeatureSettings()
