"""Packs that were written before a pack declared its organ."""

from dataclasses import replace

from vst_annotator.packs.pack import Manifest
from vst_annotator.packs.rules import registered_name
from vst_annotator.registry import ORGANS, RULES


def upgraded(manifest: Manifest) -> Manifest:
    """A pack that names no organ, but uses the rules of one, describes that organ."""
    if manifest.organ:
        return manifest
    steps = (*manifest.checks.values(), *manifest.predictors.values())
    packages = {RULES.package_of(registered_name(step.rule)) for step in steps}
    organs = [name for name in ORGANS if ORGANS.package_of(name) in packages]
    return replace(manifest, organ=organs[0]) if organs else manifest
