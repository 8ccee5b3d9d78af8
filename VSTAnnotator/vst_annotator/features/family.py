"""What a feature and a family of features declare, and how they are looked up."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib import import_module

from vst_annotator.errors import InputError, NotAssessable
from vst_annotator.features import FAMILY_NAMES
from vst_annotator.features.patch import Patch

# What a family computes, by the features' short names. A value that cannot be had is its reason.
Values = Mapping[str, float | NotAssessable]


@dataclass(frozen=True)
class Feature:
    """Packs name their features, so a changed definition needs a new name."""

    name: str  # Without the family's prefix.
    meaning: str
    unit: str = ""
    phrase: str = ""  # How evidence quotes a value, such as "the edge fades over {:.1f} mm".

    def describe(self, value: float) -> str:
        if self.phrase:
            return self.phrase.format(value)
        return f"{self.meaning[0].lower()}{self.meaning[1:]}: {value:.3g} {self.unit}".rstrip()


@dataclass(frozen=True)
class Family:
    """`compute` raises NotAssessable where none of the family's features can be had."""

    name: str
    summary: str
    features: tuple[Feature, ...]
    compute: Callable[[Patch], Values]

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(f"{self.name}_{feature.name}" for feature in self.features)


def family(name: str) -> Family:
    if name not in FAMILY_NAMES:
        raise InputError(f"There is no feature family {name!r}. Choose from: {', '.join(FAMILY_NAMES)}.")
    return import_module(f"vst_annotator.features.{name}").FAMILY


def family_name(feature_name: str) -> str:
    return feature_name.partition("_")[0]


def feature(name: str) -> Feature:
    """The declaration of a feature, by its full name."""
    prefix, _, short_name = name.partition("_")
    for declared in family(prefix).features:
        if declared.name == short_name:
            return declared
    raise InputError(f"There is no feature {name!r}. The pack that names it may need a newer VSTAnnotator.")
