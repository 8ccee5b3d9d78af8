"""Lung nodules on CT."""

from pathlib import Path

from vst_annotator import registry

registry.PACKS["lung-nodule-ct"] = Path(__file__).parent / "lung-nodule-ct"
registry.ORGANS.add(__name__, {"lung": "roles:LUNG"})
registry.PHRASERS.add(__name__, {"lung": "phrases:LungPhraser"})
registry.RULES.add(__name__, {"checks.in_lung": "rules:RULES"})
# In RadLex a lobulated or spiculated margin is not circumscribed. LIDC rates its sharpness apart.
registry.CORRECTED_CODES["lobulation", "RADLEX", "RID5711"] = ("RID5801", "lobular")
registry.CORRECTED_CODES["spiculation", "RADLEX", "RID5713"] = ("RID34284", "spiculated")
