"""A small case and a small pack to read it with."""

from dataclasses import replace

import numpy as np

from support.phantoms import case_of, ellipsoid
from vst_annotator.packs.pack import Predictor
from vst_annotator.packs.storage import load_pack
from vst_annotator.packs.vocabulary import Scale, Scope, Term, Value
from vst_annotator.review.session import Reading

SHAPE = (30, 60, 100)
A, B = "Reader A", "Reader B"


def ball(column_mm, radius_mm=8, row_mm=0):
    return ellipsoid(SHAPE, (1, 1, 1), radius_mm, (0, row_mm, column_mm))


LEFT, RIGHT = ball(-25, 9), ball(20, 7)


def scan(seed=0):
    voxels = np.where(LEFT | RIGHT, 40, 110) + np.random.default_rng(seed).normal(0, 6, SHAPE)
    voxels[:, :4], voxels[:, :2] = -100, -1000
    return voxels.round().astype(np.int16)


def outlined(*masks, liver=None, seed=0):
    organ = np.zeros(SHAPE, bool)
    organ[:, 4:] = True
    return case_of(scan(seed), *masks, liver=np.any([organ if liver is None else liver, *masks], axis=0))


def small_pack(*without):
    """Two measured terms of liver-ct, and three that only a reader answers."""
    liver = load_pack("liver-ct")
    asked = [
        Term("shape", "Shape", values=(Value("round"), Value("ovoid"))),
        Term("contents", "Contents", Scale.MULTIPLE, (Value("fat"), Value("gas"), Value("blood"))),
        Term("vein", "Vein", values=(Value("open"), Value("closed")), scope=Scope.CASE, normal="open"),
    ]
    terms = {name: liver.terms[name] for name in ("size", "density")} | {term.name: term for term in asked}
    reader_only = Predictor("derived.reader_only", {"needs": "a reader"})
    predictors = liver.manifest.predictors | {term.name: reader_only for term in asked}
    terms = {name: term for name, term in terms.items() if name not in without}
    return replace(liver, terms=terms, manifest=replace(liver.manifest, predictors=predictors))


def started(*masks, reader=A, **options):
    """A reading with all its proposals, and the IDs of its lesions."""
    reading = Reading.start(outlined(*(masks or (LEFT, RIGHT))), small_pack(), reader, **options)
    reading.finish()
    return reading, *(finding.id for finding in reading.report.lesions)
