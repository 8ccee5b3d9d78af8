import numpy as np
import pytest

import vst_annotator as vst
from support.image_files import save
from support.nodules import write_nodule_table
from support.phantoms import ellipsoid
from vst_annotator.case.geometry import Grid

SHAPE, SPACING = (30, 100, 110), (2.5, 0.8, 0.8)


@pytest.fixture(scope="session")
def examples(tmp_path_factory):
    """A folder with the files that the examples of the reference name."""
    folder = tmp_path_factory.mktemp("examples")
    labels = ellipsoid(SHAPE, SPACING, (32, 35, 40)).astype(np.uint8)
    labels[ellipsoid(SHAPE, SPACING, (12, 11, 10), (2, -5, 12))] = 2
    labels[ellipsoid(SHAPE, SPACING, 7, (-10, 8, -18))] = 2
    ct = np.choose(labels, [-100, 110, 40]) + np.random.default_rng(0).normal(0, 8, SHAPE)
    ct[:, :2] = -1000
    save(folder / "ct.nrrd", ct.astype(np.int16), Grid.axial(SHAPE, SPACING))
    save(folder / "seg.nrrd", labels, Grid.axial(SHAPE, SPACING))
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
