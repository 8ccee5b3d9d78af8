"""Radiographs."""

from pathlib import Path

from vst_annotator import registry

registry.PACKS["radiograph"] = Path(__file__).parent / "radiograph"
registry.RULES.add(__name__, {"pictures": "rules:RULES"})
