"""Explained visual semantic terms for outlined lesions.

>>> import vst_annotator as vst
>>> case = vst.read_case("ct.nrrd", ["seg.nrrd"], roles=["liver=1", "lesion=2"])
>>> report = vst.annotate(case, vst.load_pack("liver-ct"))
>>> vst.write_report(report, "report.ttl")
"""

from importlib import import_module
from typing import Any

# Python runs this file before any other of the package, so the organs are registered in every process.
from vst_annotator import organs  # noqa: F401
from vst_annotator.version import __version__ as __version__

# Resolved on first use, so that importing the package costs nothing.
_PUBLIC = {
    "VSTError": "errors",
    "Case": "case.case",
    "read_case": "io.cases",
    "extract_features": "features.extraction",
    "refine_outline": "outlines.refining",
    "Pack": "packs.pack",
    "load_pack": "packs.storage",
    "Report": "reports.report",
    "annotate": "reports.annotation",
    "read_report": "reports.formats",
    "write_report": "reports.formats",
    "Reading": "review.session",
    "run_batch": "cohort.batch.run",
}
__all__ = list(_PUBLIC)


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_PUBLIC[name]}"), name)
