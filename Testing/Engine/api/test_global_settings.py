"""The engine is a guest in Slicer's process, or a notebook's. It changes none of its settings."""

import os
import subprocess
import sys
from pathlib import Path

import vst_annotator as vst

# The libraries are imported first: what they set on import is their own affair.
SCRIPT = """
import gc, locale, logging, multiprocessing, os, pathlib, random, signal, sys, threading, warnings
import highdicom, joblib, matplotlib.figure, numpy as np, pandas, PIL.Image, pydicom, rdflib, scipy.stats
import SimpleITK as sitk, skimage.measure, sklearn.svm

def settings():
    itk, loggers = sitk.ProcessObject, logging.root.manager.loggerDict.values()
    return {
        "environment": dict(os.environ),
        "folder": os.getcwd(),
        "streams": [os.fstat(stream).st_ino for stream in (1, 2)],
        "interpreter": (gc.get_threshold(), sys.getswitchinterval(), sys.getrecursionlimit(), pathlib.Path),
        "signals": [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)],
        "locale": locale.setlocale(locale.LC_ALL),
        "warnings": list(warnings.filters),
        "logging": {each.name: each.level for each in (logging.root, *loggers) if getattr(each, "level", 0)},
        "random": (random.getstate(), np.random.get_state()[1].tolist(), np.random.get_state()[2]),
        "numpy": (np.geterr(), np.get_printoptions()),
        "itk": (itk.GetGlobalWarningDisplay(), itk.GetGlobalDefaultNumberOfThreads()),
        "matplotlib": dict(dict.items(matplotlib.rcParams)),
        "readers": (PIL.Image.MAX_IMAGE_PIXELS, dict(vars(pydicom.config.settings))),
        "rdflib": rdflib.NORMALIZE_LITERALS,
    }

def forbid(*arguments):
    raise AssertionError("Not even for a moment: another thread would lose its output.")

os.dup2 = sitk.ProcessObject.SetGlobalWarningDisplay = forbid
out = pathlib.Path(sys.argv[1])
for suffix in (".nii.gz", ".mha"):
    sitk.WriteImage(sitk.ReadImage("ct.nrrd"), out / f"ct{suffix}")
before = settings()

import vst_annotator as vst
from vst_annotator.io.volumes.writing import write_image

for image in ("ct.nrrd", out / "ct.nii.gz", out / "ct.mha"):
    case = vst.read_case(image, "seg.nrrd", roles={"liver": 1, "lesion": 2})
write_image(out / "copy.mha", case.image)
report = vst.annotate(case)
for suffix in (".json", ".ttl", ".rdf", ".jsonld", ".html", ".txt", ".csv"):
    vst.write_report(report, out / f"report{suffix}", case)
vst.read_report(out / "report.ttl")
vst.feature_table(case, "paper1")
vst.refine_outline(case, case.lesions[0])
training = vst.train("lesions.csv", out / "pack", terms="border", families="shape", jobs=2)
vst.run_batch("lesions.csv", out / "batch", training.pack, jobs=1)
print({name: (before[name], now) for name, now in settings().items() if now != before[name]})
"""


def test_a_whole_session_leaves_every_setting_as_it_was(tmp_path):
    environment = os.environ | {"PYTHONPATH": str(Path(vst.__file__).parents[1])}
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT, tmp_path], capture_output=True, text=True, env=environment
    )
    assert done.stdout == "{}\n", done.stderr
