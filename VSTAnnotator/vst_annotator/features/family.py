"""What a feature and a family of features declare, and how they are looked up."""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

from vst_annotator.errors import InputError, NotAssessable
from vst_annotator.features import FAMILY_SETS
from vst_annotator.features.settings import FeatureSettings, without_tag
from vst_annotator.measure.patch import Patch
from vst_annotator.registry import FAMILIES, RENAMED_FEATURES

Result = float | NotAssessable  # A value that cannot be had is its reason.
Values = Mapping[str, Result]  # What a family computes, by the features' short names.
EMPTY = "The outline is empty."
_NUMBER_FIELD = re.compile(r"\{(?!tissue\})")


@dataclass(frozen=True)
class Feature:
    """Packs name their features, so a changed definition needs a new name.

    In `meaning` and `phrase`, "{tissue}" stands for the name of the case's reference tissue.
    """

    name: str  # Without the family's prefix.
    meaning: str
    unit: str = ""
    phrase: str = ""  # How evidence quotes a value, such as "the edge fades over {:.1f} mm".
    limits: tuple[float, float] = (-math.inf, math.inf)  # Values stop here, where more would say no more.
    # False for what only the file's header says: a label that differs by site would be learned from it.
    learnable: bool = True
    optional: bool = False  # A lesion may lack it by its nature, so a model answers without it.
    quoted_after: str = ""  # For a ratio, the feature of its family that evidence gives first, in HU or mm.
    stored_as: str = ""  # The full name that a retired definition has in stored models and reports.

    def describe(self, value: float, tissue: str = "tissue") -> str:
        """The value in words, for evidence."""
        if self.phrase:
            phrase = _NUMBER_FIELD.sub(self._bound(value) + "{", self.phrase, count=1)
            return phrase.format(value, tissue=tissue)
        meaning = self.meaning.replace("{tissue}", tissue)
        number = f"{value:,.0f}" if 999 < abs(value) < 1e7 else f"{value:.3g}"
        return f"{meaning[0].lower()}{meaning[1:]}: {number} {self.unit}".rstrip()

    def _bound(self, value: float) -> str:
        """The word that marks a value which was clipped to the limits."""
        if value <= self.limits[0]:
            return "beyond " if value < 0 else "under "
        return "" if value < self.limits[1] else "over "


@dataclass(frozen=True)
class Family:
    """`compute` raises NotAssessable where none of the family's features can be had."""

    name: str
    summary: str
    features: tuple[Feature, ...]
    compute: Callable[[Patch], Values]
    prepare: Callable[[], None] | None = None  # Fetches what it needs, once a user has asked for it.
    # If that is quicker: the results of many lesions at once, each in the order of the features.
    compute_many: Callable[[Sequence[Patch]], Sequence[Sequence[Result]]] | None = None
    configure: "Callable[[FeatureSettings], Family] | None" = None  # If it has settings.

    def results(self, patches: Sequence[Patch]) -> Sequence[Sequence[Result]]:
        """For each lesion, a result for each feature."""
        if self.compute_many:
            return self.compute_many(patches)
        from vst_annotator.blas import one_blas_thread  # It loads SciPy, which the default families spare.

        with one_blas_thread():
            return list(map(self._results_of, patches))

    def _results_of(self, patch: Patch) -> list[Result]:
        try:
            if not patch.lesion.region.count:
                raise NotAssessable(EMPTY)
            values = self.compute(patch)
        except NotAssessable as reason:
            return [NotAssessable(str(reason))] * len(self.features)
        return [values[feature.name] for feature in self.features]

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(f"{self.name}_{feature.name}" for feature in self.features)

    @cached_property
    def plain_names(self) -> tuple[str, ...]:
        """Without the tag of the settings, as a table shows them."""
        return tuple(map(without_tag, self.names))

    @cached_property
    def by_name(self) -> dict[str, Feature]:
        return dict(zip(self.names, self.features, strict=True))


def series(name: str, meaning: str, count: int, unit: str = "") -> tuple[Feature, ...]:
    """Features `name_1` to `name_count`, with the number in place of "{}" in their meaning."""
    return tuple(Feature(f"{name}_{n}", meaning.format(n), unit) for n in range(1, count + 1))


def in_order(features: Iterable[Feature], values: Iterable[Result]) -> Values:
    return {feature.name: value for feature, value in zip(features, values, strict=True)}


def resolve_families(names: Iterable[str]) -> tuple[str, ...]:
    """The families that `names` stand for, each once, where a name may be that of a set."""
    members = (member for name in names for member in FAMILY_SETS.get(name, (name,)))
    return tuple(family(member).name for member in dict.fromkeys(members))


def asked_families(text: str) -> tuple[str, ...]:
    """The families that a user asks for in a list such as "shape, paper1", made ready for use."""
    names = resolve_families(text.lower().replace(",", " ").split() or [text])
    for name in names:
        if prepare := family(name).prepare:
            prepare()
    return names


def with_settings(names: Iterable[str], settings: FeatureSettings) -> tuple[str, ...]:
    """The families' names, with the tag of the settings on those that have any."""
    plain = tuple(names)
    tagged = tuple(name + settings.tag if family(name).configure else name for name in plain)
    if settings.tag and tagged == plain:
        raise InputError(
            f"The settings would change nothing in {', '.join(plain)}. "
            "They apply to the families ibsi, intensity, shape and glcm."
        )
    return tagged


@cache
def family(name: str) -> Family:
    """By its name, which may end in the tag of its settings."""
    if (plain := without_tag(name)) != name and (configure := family(plain).configure):
        return replace(configure(FeatureSettings.of_name(name)), name=name)
    if name not in FAMILIES:
        choices = ", ".join((*sorted(FAMILIES), *FAMILY_SETS))
        raise InputError(f"There is no feature family {name!r}. Choose from: {choices}.")
    return FAMILIES[name]


def family_name(feature_name: str) -> str:
    return feature_name.partition("_")[0]


def present_name(stored_name: str) -> str:
    """Today's name for a feature that a stored model or report names."""
    return RENAMED_FEATURES.get(stored_name) or _retired_names().get(stored_name, stored_name)


@cache
def _retired_names() -> dict[str, str]:
    return {feature.stored_as: name for name, feature in family("retired").by_name.items()}


def feature(name: str) -> Feature:
    """The declaration of a feature, by its full name."""
    if declared := family(family_name(name)).by_name.get(name):
        return declared
    raise InputError(f"There is no feature {name!r}. The pack that names it may need a newer VSTAnnotator.")
