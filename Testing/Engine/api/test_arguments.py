"""A wrong argument is a VSTError that speaks of Python."""

import ast
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import SimpleITK as sitk

import vst_annotator as vst
from support.command import vst as command

VOLUME = np.zeros((4, 8, 8), np.int16)
WRONG = {
    "read_case()": "missing a required argument: 'image'",
    "read_case(None)": "`image` must be .*, not None",
    "read_case([[1, 2]])": "`image` must be",
    "read_case('ct.nrrd', 'seg.nrrd', ['lesion=2'])": "too many positional",
    "read_case('ct.nrrd', 'seg.nrrd', role={'lesion': 2})": "Did you mean `roles`",
    "read_case('ct.nrrd', 'seg.nrrd', roles='lesion=2')": "not the str 'lesion=2'",
    "read_case('ct.nrrd', 'seg.nrrd', roles={2: 'lesion'})": r"`roles` must be Mapping\[str",
    "read_case('ct.nrrd', 'seg.nrrd', roles={'lesion': True})": "`roles` must be",
    "read_case('ct.nrrd', 'seg.nrrd', roles={'lesion': None})": "`roles` must be",
    "read_case('ct.nrrd', {'lesion': 'seg.nrrd'})": "`masks` must be",
    "read_case('ct.nrrd', split='no')": "`split` must be bool",
    "read_case('ct.nrrd', spacing_mm=(1, 1, 1))": "spacing of its own",
    "read_case('ct.nrrd', VOLUME)": r"mask1 has the shape \(4, 8, 8\).*\(30, 100, 110\)",
    "read_case(sitk.Image())": "empty",
    "read_case(sitk.Image(2, 2, 2, sitk.sitkLabelUInt8))": "LabelMapToLabel",
    "read_case(VOLUME, 'seg.nrrd', spacing_mm=(2, 1, 1))": "masks as arrays too",
    "read_case('ct.nrrd', phase_images={'arterial': VOLUME})": "all phases are arrays",
    "read_case(VOLUME, spacing_mm=np.array(1))": "`spacing_mm` must be",
    "read_case(VOLUME)": "needs `spacing_mm`",
    "read_case(VOLUME, spacing=(2, 1, 1))": "Did you mean `spacing_mm`",
    "read_case(VOLUME, spacing_mm=(1, 1))": "needs `spacing_mm`",
    "read_case(VOLUME, spacing_mm=(0.7, 0.7, 5))": r"order \(x, y, z\)",
    "read_case(VOLUME, spacing_mm=(0, 1, 1))": "positive",
    "read_case(VOLUME, spacing_mm=(np.nan, 1, 1))": "positive",
    "read_case(VOLUME[0], spacing_mm=(2, 1, 1))": r"\(row, column\)",
    "read_case(VOLUME[0], pixel_mm=-1)": "positive",
    "read_case(VOLUME[None], spacing_mm=(2, 1, 1))": "is not an image",
    "read_case(VOLUME[:0], spacing_mm=(2, 1, 1))": "real numbers",
    "read_case(VOLUME * 1j, spacing_mm=(2, 1, 1))": "real numbers",
    "read_case(np.ma.masked_equal(VOLUME, 0), spacing_mm=(2, 1, 1))": "masked",
    "annotate('ct.nrrd')": "`case` must be Case, not the str",
    "annotate(case, 'livre-ct')": "There is no pack",
    "annotate(case, None)": "`pack` must be",
    "annotate(case, jobs=0)": "`jobs` must be at least 1",
    "write_report('a.json', report)": "`report` must be Report",
    "write_report(report, 'a.docx')": "names no format",
    "lesion_table(case)": "`reports` must be .*, not Case",
    "extract_features(case, 0)": "`lesion` must be Lesion",
    "extract_features(read_case(VOLUME[0]), case.lesions[0])": "another case",
    "feature_table(case, 'shapes')": "no feature family 'shapes'",
    "refine_outline(case, VOLUME)": "`rough` must be Region",
    "run_batch('lesions.csv', 'out', jobs=-1)": "`jobs` must be at least 1",
    "run_batch('lesions.csv', 'out', replace(load_pack('liver-ct'), terms={}))": "differs from its folder",
    "run_batch('lesions.csv', 'out', roles={'livr': 1})": "is not a role",
    "refine_outline(read_case(VOLUME[0]), case.lesions[0].region)": "beyond the image",
    "extract_features(case, read_case('ct1.nrrd', 'mask1.nrrd').lesions[0])": "another case",
    "evaluate(lesion_table(report), terms='border')": "`sources` must be .*, not DataFrame",
    "evaluate('lesions.csv')": "Name the terms to learn",
    "evaluate('lesions.csv', terms=[])": r"`terms=\[",
    "evaluate([], terms='border')": "one table",
    "evaluate('lesions.csv', terms='border', seed=-1)": "`seed` must be from 0",
    "evaluate('lesions.csv', terms='border', least_readers=0)": "`least_readers`",
    "train('lesions.csv', '.', terms='border')": "is not a pack",
}


@pytest.mark.parametrize("call", WRONG)
def test_a_wrong_call_is_refused(call, case, report):
    names = {name: getattr(vst, name) for name in vst.__all__} | {"case": case, "report": report}
    with pytest.raises(vst.VSTError, match=WRONG[call]):
        eval(call, names | {"VOLUME": VOLUME, "np": np, "sitk": sitk, "replace": replace})


def test_numpy_numbers_and_generators_are_taken():
    masks = Path().glob("seg.nrrd")
    roles = {"liver": np.uint8(1), "lesion": np.array([2])}
    assert len(vst.read_case("ct.nrrd", masks, roles=roles, split=np.False_).lesions) == 1


def test_the_remedy_for_unnamed_labels_can_be_pasted_in_python_and_in_a_shell():
    with pytest.raises(vst.VSTError) as refusal:
        vst.read_case("ct.nrrd", "seg.nrrd")
    roles = ast.literal_eval(re.search("`roles=(.*?)`", str(refusal.value))[1])
    assert len(vst.read_case("ct.nrrd", "seg.nrrd", roles=roles).lesions) == 2
    assert "--role liver=1 --role lesion=2" in command("annotate", "ct.nrrd", "seg.nrrd", ok=False).stderr


def test_a_batch_lists_its_failures_in_the_terms_of_its_caller(tmp_path):
    (table := tmp_path / "cases.csv").write_text(
        f"case_id,image,mask\na,{Path.cwd()}/ct.nrrd,{Path.cwd()}/seg.nrrd"
    )
    assert "`roles=" in vst.run_batch(table, tmp_path, jobs=1).failures["a"][1]
    command("batch", table, "-o", tmp_path, "--jobs=1", ok=False)
    assert "--role liver=1" in (tmp_path / "failures.csv").read_text("utf-8")


def test_no_message_outside_the_commands_names_an_option():
    """Unless it quotes a whole command."""
    package, found = Path(vst.__file__).parent, []
    for path in set(package.rglob("*.py")) - set(package.glob("cli/**/*.py")):
        nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        texts = [
            str(node.value) for node in nodes if isinstance(node, ast.Constant) and node not in docstrings
        ]
        found += [
            f"{path.name}: {text}"
            for text in texts
            if re.search(r"(?<![\w-])--[a-z]", text)
            and not re.search("vst [a-z]|--local-dir|--revision", text)
        ]
    assert not found
