"""The features that the liver's models read. A definition is fixed under its name, constants included.

A feature that is meant to change gets a new name. Then run this file, to store the values again.
"""

import json
from pathlib import Path

import pytest

from support.damage import SAMPLES
from support.liver import liver_pack
from vst_annotator.features.extraction import extract_features
from vst_annotator.features.family import family_name
from vst_annotator.organs.liver.simulation.phantom import demo_case
from vst_annotator.packs.models import learned_terms, model_of
from vst_annotator.packs.storage import load_pack

STORED = Path(__file__).with_name("model_features.json")


def measured():
    """By lesion of the demo phantom, each feature of a model of today's pack or of the first release's."""
    packs, case = (liver_pack(), load_pack(SAMPLES.with_name("format-1-packs") / "liver-copy")), demo_case()
    models = [model_of(pack, term) for pack in packs for term in learned_terms(pack)]
    names = sorted({name for model in models for name in model.features})
    families = sorted(set(map(family_name, names)))
    found = {lesion.name: extract_features(case, lesion, families).values for lesion in case.lesions}
    return {
        lesion: {name: values[name] for name in names if name in values} for lesion, values in found.items()
    }


def test_the_models_features_keep_their_values():
    stored, now = json.loads(STORED.read_text("utf-8")), measured()
    assert now.keys() == stored.keys()
    for lesion, values in stored.items():
        assert now[lesion] == pytest.approx(values, rel=0.005, abs=0.002), lesion


if __name__ == "__main__":
    rounded = json.loads(json.dumps(measured()), parse_float=lambda text: round(float(text), 4))
    STORED.write_text(json.dumps(rounded, indent=1) + "\n", "utf-8")
