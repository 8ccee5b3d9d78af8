"""Computing features on demand, a family at a time."""

import math
from collections.abc import Iterable, Mapping

from vst_annotator.case.case import Case, Lesion
from vst_annotator.errors import NotAssessable
from vst_annotator.features.family import family, family_name, resolve_families
from vst_annotator.measure.patch import Patch

DEFAULT_FAMILIES = ("intensity", "shape", "glcm")


class Features:
    """One lesion's features. Each is either a finite number in `values` or has its reason in `missing`."""

    def __init__(self, case: Case, lesion: Lesion) -> None:
        self.patch = Patch(case, lesion)
        self.values: dict[str, float] = {}
        self.missing: dict[str, str] = {}
        self._computed: set[str] = set()

    def __repr__(self) -> str:
        return f"<Features of {self.patch.lesion.id}: {len(self.values)} values, {len(self.missing)} missing>"

    def __getitem__(self, name: str) -> float:
        """A feature's value, computed if need be. Raises NotAssessable if it has none."""
        self.compute([family_name(name)])
        if name in self.missing:
            raise NotAssessable(self.missing[name])
        return self.values[name]

    def compute(self, families: Iterable[str]) -> None:
        for name in families:
            if name not in self._computed:
                self._compute(name)
                self._computed.add(name)

    def adopt(self, name: str, values: Mapping[str, float], missing: Mapping[str, str]) -> None:
        """Take over what the family `name` gave for the same lesion before."""
        self.values.update(values)
        self.missing.update(missing)
        self._computed.add(name)

    def _compute(self, name: str) -> None:
        declared = family(name)
        try:
            if not self.patch.lesion.region.count:
                raise NotAssessable("The outline is empty.")
            results = declared.compute(self.patch)
        except NotAssessable as reason:
            self.missing.update(dict.fromkeys(declared.names, str(reason)))
            return
        for full_name, feature in zip(declared.names, declared.features, strict=True):
            result = results[feature.name]
            if isinstance(result, NotAssessable):
                self.missing[full_name] = str(result)
            elif math.isfinite(result):
                self.values[full_name] = min(max(float(result), feature.limits[0]), feature.limits[1])
            else:
                self.missing[full_name] = f"{feature.meaning} is not defined for this lesion."


def extract_features(case: Case, lesion: Lesion, families: Iterable[str] = DEFAULT_FAMILIES) -> Features:
    """One lesion's features: `values` by name, and in `missing` the reason for each that has none."""
    features = Features(case, lesion)
    features.compute(resolve_families(families))
    return features
