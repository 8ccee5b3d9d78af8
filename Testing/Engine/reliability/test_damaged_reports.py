"""A damaged report is refused by name, or else it opens into one that every export can use."""

import json
import shutil
import zlib
from dataclasses import replace
from random import Random

import pytest

from support.damage import SAMPLES, places, touching_only, with_other_bytes, with_other_value
from vst_annotator.errors import InputError
from vst_annotator.reports import json_format
from vst_annotator.reports.formats import READABLE, read_report, write_report
from vst_annotator.reports.outline import Outline
from vst_annotator.review.autosave import Autosave
from vst_annotator.review.signing import why_not_signable

REPORT = read_report(SAMPLES / "report.json")


def is_refused(folder, name, open_it):
    try:
        report = open_it()
    except InputError as error:
        message = str(error)
    else:
        why_not_signable(report)
        for lesion in (*report.lesions, *report.former_lesions):
            lesion.outline.region()
        for export in (folder / f"export{extension}" for extension in (".txt", ".csv", ".html", ".ttl")):
            write_report(report, export)
            export.unlink()
        return False
    assert name in message
    return True


@pytest.mark.parametrize("extension", READABLE)
def test_damaged_bytes(tmp_path, extension):
    random, whole, path = Random(0), (SAMPLES / f"report{extension}").read_bytes(), tmp_path / f"a{extension}"

    def open_it():
        with touching_only(path):
            return read_report(path)

    refused = 0
    for _ in range(20):
        path.write_bytes(with_other_bytes(whole, random))
        refused += is_refused(tmp_path, path.name, open_it)
    assert refused > 3


@pytest.mark.parametrize("extension", [".json", ".jsonld"])
def test_odd_values_in_a_well_formed_file(tmp_path, extension):
    random, path = Random(0), tmp_path / f"a{extension}"
    tree = json.loads((SAMPLES / f"report{extension}").read_bytes())
    fields = [place for place in places(tree) if "features" not in place]
    refused = 0
    for place in random.sample(fields, 80 if extension == ".json" else 15):
        path.write_text(json.dumps(with_other_value(tree, place, random)))
        refused += is_refused(tmp_path, path.name, lambda: read_report(path))
    assert refused


def test_a_damaged_autosave(tmp_path):
    (path,) = shutil.copytree(SAMPLES / "autosave", tmp_path / "autosave").iterdir()
    random, whole = Random(0), path.read_bytes()
    lines = [json.loads(line) for line in whole.splitlines()]
    edits = [place for place in places(lines) if place[0] and "features" not in place]
    refused = 0
    for turn in range(50):
        odd = with_other_value(lines, random.choice(edits), random)
        content = "\n".join(map(json.dumps, odd)).encode() if turn % 3 else with_other_bytes(whole, random)
        path.write_bytes(content)
        refused += is_refused(tmp_path, path.name, lambda: Autosave(path.parent).recover(REPORT.case_id))
    assert 0 < refused < 25  # Damage to an edit leaves what came before it.


def with_outline(**fields):
    first, *others = REPORT.lesions
    return replace(REPORT, lesions=(replace(first, outline=replace(first.outline, **fields)), *others))


HUGE = Outline((0, 0, 0), (2000, 2000, 2000), zlib.compress(bytes(1000)))


@pytest.mark.parametrize(
    ("report", "message"),
    [
        (with_outline(start=(-1, 0, 0)), "outside"),
        (with_outline(shape=HUGE.shape), "outside"),
        (with_outline(bits=b"x"), "damaged"),
        (replace(with_outline(**vars(HUGE)), grid=replace(REPORT.grid, shape=HUGE.shape)), "limit"),
        (replace(REPORT, grid=replace(REPORT.grid, steps_mm=((0, 0, 0),) * 3)), "grid"),
        (replace(REPORT, terms=REPORT.terms | {"size": REPORT.terms["shape"]}), "another name"),
    ],
)
def test_what_cannot_be_true_is_refused_on_opening(report, message):
    with pytest.raises(InputError, match=message):
        json_format.decode(json_format.encode(report))


@pytest.mark.parametrize(
    ("extension", "opening"), [(".json", "["), (".jsonld", '{"a":'), (".ttl", "[ a "), (".rdf", "<a>")]
)
def test_endless_nesting_is_refused(tmp_path, extension, opening):
    (tmp_path / f"a{extension}").write_text(opening * 100_000)
    with pytest.raises(InputError, match="not a report"):
        read_report(tmp_path / f"a{extension}")
