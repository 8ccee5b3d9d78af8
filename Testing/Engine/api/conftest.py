import pytest

import vst_annotator as vst
from support.manual.files import liver_files
from support.nodules import write_nodule_table


@pytest.fixture(scope="session")
def examples(tmp_path_factory):
    """A folder with the files that the examples of the reference name."""
    folder = tmp_path_factory.mktemp("examples")
    liver_files(folder)
    write_nodule_table(folder).rename(folder / "lesions.csv")
    return folder


@pytest.fixture(autouse=True)
def among_the_examples(examples, monkeypatch):
    monkeypatch.chdir(examples)


@pytest.fixture(scope="session")
def case(examples):
    roles = {"liver": 1, "lesion": 2}
    return vst.read_case(examples / "ct.nrrd", examples / "seg.nrrd", roles=roles, phase="portal")


@pytest.fixture(scope="session")
def report(case):
    return vst.annotate(case)
