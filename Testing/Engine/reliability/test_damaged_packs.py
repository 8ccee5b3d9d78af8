"""Someone's edit of a built-in pack is refused, or else it gives a report that opens again."""

import json
import shutil
from random import Random

import pytest

from support.damage import places, with_other_bytes, with_other_value
from support.phantoms import ball_case
from vst_annotator.case.case import Phase
from vst_annotator.errors import PackError
from vst_annotator.packs.storage import builtin_folder, load_pack
from vst_annotator.reports import json_format
from vst_annotator.reports.annotation import annotate

CASE = ball_case(9, lesion_hu=8, spacing=(3, 1.5, 1.5), phase=Phase.PORTAL)
MANIFEST = json.loads((builtin_folder("liver-ct") / "pack.json").read_bytes())
VOCABULARY = (builtin_folder("liver-ct") / "vocabulary.csv").read_text("utf-8")


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(builtin_folder("liver-ct"), tmp_path / "pack")


def described(folder, **predictors):
    if predictors:
        manifest = MANIFEST | {"predictors": MANIFEST["predictors"] | predictors}
        (folder / "pack.json").write_text(json.dumps(manifest))
    return annotate(CASE, load_pack(folder))


def is_refused(folder):
    try:
        report = described(folder)
    except PackError:
        return True
    assert json_format.decode(json_format.encode(report)) == report
    return False


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_odd_thresholds(folder):
    random = Random(0)
    settings = [place for place in places(MANIFEST) if "settings" in place[:-1]]
    refusals = []
    for _ in range(25):
        manifest = MANIFEST
        for place in random.sample(settings, 2):
            manifest = with_other_value(manifest, place, random)
        (folder / "pack.json").write_text(json.dumps(manifest))
        refusals.append(is_refused(folder))
    assert set(refusals) == {True, False}


def test_a_term_given_another_terms_rule(folder):
    random, predictors = Random(0), MANIFEST["predictors"]
    refusals = []
    for _ in range(25):
        term, other = random.sample(sorted(predictors), 2)
        manifest = MANIFEST | {"predictors": predictors | {term: predictors[other]}}
        (folder / "pack.json").write_text(json.dumps(manifest))
        refusals.append(is_refused(folder))
    assert set(refusals) == {True, False}


def test_a_damaged_vocabulary(folder):
    random, refusals = Random(0), []
    for _ in range(20):
        (folder / "vocabulary.csv").write_bytes(with_other_bytes(VOCABULARY.encode(), random))
        refusals.append(is_refused(folder))
    assert set(refusals) == {True, False}


def test_a_renamed_value_that_a_rule_gives_is_refused(folder):
    (folder / "vocabulary.csv").write_text(VOCABULARY.replace("hypodense", "dark"), "utf-8")
    with pytest.raises(PackError, match="'hypodense'"):
        described(folder)


def after(term):
    return {"rule": "derived.follow_up", "settings": {"after": term, "needs": "a reader"}}


def test_terms_that_follow_from_each_other_are_named(folder):
    with pytest.raises(PackError, match="size → density → attenuation → size"):
        described(folder, size=after("density"), density=after("attenuation"), attenuation=after("size"))


def test_a_rule_that_needs_a_missing_threshold_of_another_term_is_refused(folder):
    with pytest.raises(PackError, match=r"reads the setting \w+_hu of 'attenuation'"):
        described(folder, attenuation=after("density"))
