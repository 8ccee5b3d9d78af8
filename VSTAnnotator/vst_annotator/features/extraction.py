"""Computing features on demand, a family at a time."""

import math
from collections.abc import Iterable, Sequence

from vst_annotator.case.case import Case, Lesion
from vst_annotator.errors import NotAssessable
from vst_annotator.features.family import Family, Result, family, family_name, resolve_families
from vst_annotator.features.settings import DEFAULT_SETTINGS, FeatureSettings
from vst_annotator.measure.patch import Patch

DEFAULT_FAMILIES = ("intensity", "shape", "glcm")


class Features:
    """One lesion's features. Each is either a finite number in `values` or has its reason in `missing`."""

    def __init__(self, case: Case, lesion: Lesion, settings: FeatureSettings = DEFAULT_SETTINGS) -> None:
        self.patch = Patch(case, lesion)
        self.settings = settings
        self.values: dict[str, float] = {}
        self.missing: dict[str, str] = {}
        self._computed: set[str] = set()

    def __repr__(self) -> str:
        return f"<Features of {self.patch.lesion.id}: {len(self.values)} values, {len(self.missing)} missing>"

    def __getitem__(self, name: str) -> float:
        """A feature's value, computed if need be. Raises NotAssessable if it has none."""
        if name not in self.values:
            self.compute([family_name(name)])
        if name in self.missing:
            raise NotAssessable(self.missing[name])
        return self.values[name]

    def compute(self, families: Iterable[str]) -> None:
        compute_together([self], families)

    def has_computed(self, name: str) -> bool:
        return name in self._computed

    def family(self, name: str) -> Family:
        """The family of that name, under these features' settings."""
        return family(name + self.settings.tag) if family(name).configure else family(name)

    def names(self, name: str) -> Sequence[str]:
        """The keys of a family's features in `values` and `missing`."""
        declared = self.family(name)
        return declared.names if declared.name == name else declared.plain_names

    def adopt(self, name: str, results: Sequence[Result]) -> None:
        """Take over what the family `name` gave for this lesion."""
        for key, feature, result in zip(self.names(name), self.family(name).features, results, strict=True):
            low, high = feature.limits
            if isinstance(result, NotAssessable):
                self.missing[key] = str(result)
            elif low < result < high:
                self.values[key] = float(result)
            elif math.isfinite(result):
                self.values[key] = low if result <= low else high
            else:
                self.missing[key] = f"{feature.meaning} is not defined for this lesion."
        self._computed.add(name)


def compute_together(lesions: Sequence[Features], families: Iterable[str]) -> None:
    """Compute the families for lesions that share their settings. Some are quicker on many at once."""
    for name in families:
        if waiting := [features for features in lesions if not features.has_computed(name)]:
            rows = waiting[0].family(name).results([features.patch for features in waiting])
            for features, results in zip(waiting, rows, strict=True):
                features.adopt(name, results)


def extract_features(
    case: Case,
    lesion: Lesion,
    families: Iterable[str] = DEFAULT_FAMILIES,
    settings: FeatureSettings = DEFAULT_SETTINGS,
) -> Features:
    """One lesion's features: `values` by name, and in `missing` the reason for each that has none."""
    features = Features(case, lesion, settings)
    features.compute(resolve_families(families))
    return features
