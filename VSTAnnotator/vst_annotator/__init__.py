"""Explained visual semantic terms for outlined lesions.

>>> import vst_annotator as vst
>>> case = vst.read_case("ct.nrrd", "seg.nrrd", roles={"liver": 1, "lesion": 2})
>>> report = vst.annotate(case, "liver-ct")
>>> vst.write_report(report, "report.ttl")
"""

from importlib import import_module
from typing import TYPE_CHECKING

# Python runs this file before any other of the package, so the organs are registered in every process.
from vst_annotator import organs  # noqa: F401
from vst_annotator.errors import VSTError
from vst_annotator.version import __version__ as __version__

__all__ = [  # noqa: RUF022  In the order of the reference.
    "read_case",
    "load_pack",
    "annotate",
    "write_report",
    "read_report",
    "lesion_table",
    "answer_table",
    "extract_features",
    "feature_table",
    "run_features",
    "feature_stability",
    "follow_up",
    "outline_lesion",
    "add_lesions",
    "refine_outline",
    "run_batch",
    "describe_table",
    "train",
    "evaluate",
    "Case",
    "Pack",
    "Report",
    "Reading",
    "PointPrompt",
    "AxisPrompt",
    "BoxPrompt",
    "PromptedOutline",
    "FollowUp",
    "Pair",
    "Features",
    "FeatureSettings",
    "Figures",
    "Training",
    "TableSummary",
    "Summary",
    "FeatureSummary",
    "VSTError",
]

if TYPE_CHECKING:
    from vst_annotator.api import (
        AxisPrompt,
        BoxPrompt,
        Case,
        Features,
        FeatureSettings,
        FeatureSummary,
        Figures,
        FollowUp,
        Pack,
        Pair,
        PointPrompt,
        PromptedOutline,
        Reading,
        Report,
        Summary,
        TableSummary,
        Training,
        add_lesions,
        annotate,
        answer_table,
        describe_table,
        evaluate,
        extract_features,
        feature_stability,
        feature_table,
        follow_up,
        lesion_table,
        load_pack,
        outline_lesion,
        read_case,
        read_report,
        refine_outline,
        run_batch,
        run_features,
        train,
        write_report,
    )
else:
    # Slicer imports this package before its libraries are installed, so the engine loads on first use.
    # Hidden from type checkers, which would otherwise accept any name.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.api"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
