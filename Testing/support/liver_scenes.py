"""The real livers of `liver-ct`, as cases."""

from dataclasses import replace

from vst_annotator.io.cases import read_case

CASES = ("lits_000", "lits_056", "lits_117", "crlm_1100")


def real_case(data, name):
    folder = data / "liver-ct"
    return read_case(folder / f"{name}_ct.nrrd", folder / f"{name}_seg.nrrd", roles=["liver=1", "lesion=2"])


def real_scene(case, primary=0):
    """The case with one lesion outlined, and the regions of the others."""
    given = case.lesions[primary]
    return replace(case, lesions=(given,)), [other.region for other in case.lesions if other is not given]
