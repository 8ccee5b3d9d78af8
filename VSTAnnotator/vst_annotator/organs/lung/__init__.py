"""Lung nodules on CT."""

from pathlib import Path

from vst_annotator import registry

registry.PACKS["lung-nodule-ct"] = Path(__file__).parent / "lung-nodule-ct"
registry.ORGANS.add(__name__, {"lung": "roles:LUNG"})
registry.RULES.add(__name__, {"checks.in_lung": "rules:RULES"})
