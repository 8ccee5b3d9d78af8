"""The public names as an editor, a type checker and a notebook see them."""

import re
import subprocess
import sys
from pathlib import Path

import jedi
import pytest
from mypy import api as mypy

import vst_annotator as vst

SOURCE = Path(vst.__file__).parents[1]


def test_importing_the_package_needs_nothing_but_python():
    """As in Slicer before its packages are installed. -S leaves site-packages out."""
    script = "import sys, vst_annotator as vst; print(vst.__version__, vst.VSTError, 'train' in dir(vst))"
    done = subprocess.run([sys.executable, "-ES", "-c", script], cwd=SOURCE, capture_output=True, text=True)
    assert done.stdout == f"{vst.__version__} {vst.VSTError} True\n", done.stderr


def test_a_notebook_completes_the_public_names_and_no_others():
    assert set(dir(vst)) == {*vst.__all__, "__version__"}
    assert not hasattr(vst, "anotate")


def completions(code):
    project = jedi.Project(SOURCE, added_sys_path=[str(SOURCE)])
    script = jedi.Script(f"import vst_annotator as vst\n{code}", project=project)
    return {completion.name for completion in script.complete()}


def test_an_editor_completes_names_arguments_and_results():
    assert completions("vst.") >= set(vst.__all__)
    assert "roles=" in completions("vst.read_case('ct.nrrd', ro")
    assert "lesions" in completions("vst.annotate(vst.read_case('ct.nrrd')).")


def test_a_type_checker_finds_each_wrong_line_and_no_other(tmp_path, monkeypatch):
    lines = [
        "import numpy, vst_annotator as vst",
        *(f"vst.{name}" for name in vst.__all__),
        "case = vst.read_case(numpy.ones((2, 9, 9)), 'm.nii', roles={'lesion': [1]}, spacing_mm=(2, 1, 1))",
        "count: int = len(vst.annotate(case, vst.train('a.csv', 'pack', terms='a').pack).lesions)",
        "vst.anotate  # wrong",
        "vst.annotate('ct.nrrd')  # wrong",
        "vst.read_case(3)  # wrong",
        "vst.read_case('ct.nrrd', role='lesion=1')  # wrong",
        "vst.annotate(case).lesion  # wrong",
    ]
    (tmp_path / "notebook.py").write_text("\n".join(lines))
    monkeypatch.chdir(SOURCE.parent)  # For the project's settings and its cache.
    printed = mypy.run([str(tmp_path / "notebook.py")])[0]
    found = {int(number) for number in re.findall(r"notebook\.py:(\d+): error", printed)}
    assert found == {number for number, line in enumerate(lines, 1) if line.endswith("wrong")}, printed


@pytest.fixture(scope="module")
def shown(examples, case, report, tmp_path_factory):
    """All that a notebook is likely to end a cell with."""
    folder = tmp_path_factory.mktemp("shown")
    training = vst.train(examples / "lesions.csv", folder / "pack", terms="border", families="shape")
    finding = report.lesions[0]
    return [
        *(case, case.image, case.lesions[0]),
        *(report, finding, finding.answers["density"], vst.Reading(report)),
        *(vst.load_pack("liver-ct"), vst.extract_features(case, case.lesions[0])),
        *(training, training.figures, training.figures.evaluations["border"]),
        vst.Summary(900, failures={str(number): (number, "Bad.") for number in range(900)}),
    ]


def test_a_repr_is_a_few_lines_that_say_something(shown):
    texts = {type(each).__name__: repr(each) for each in shown}
    poor = [
        name for name, text in texts.items() if len(text) > 600 or text.count("\n") > 8 or " at 0x" in text
    ]
    assert not poor
