import csv
import gzip
import re

import numpy as np
import pytest
from PIL import Image
from pydicom import uid
from pydicom.sr.codedict import codes as pydicom_codes
from skimage import data as samples

from Models.radiograph.close_ups import simulated_ultrasound
from Models.radiograph.not_radiology import made_up
from support.command import vst
from support.dicom_files import save_dicom
from support.phantoms import ball_case
from support.radiographs import class_folders, drawn, picture_case
from vst_annotator.case.assembly import build_case, whole_image
from vst_annotator.case.stacking import image_from_picture
from vst_annotator.io.tables.table import read_table
from vst_annotator.organs.radiograph.body_parts import can_agree
from vst_annotator.organs.radiograph.header_check import HeaderVerdict, check_header
from vst_annotator.packs.examples import examples_of_rows
from vst_annotator.packs.problems import Recipe
from vst_annotator.packs.storage import load_pack
from vst_annotator.packs.training import train, write_pack
from vst_annotator.reports.annotation import annotate
from vst_annotator.reports.formats import read_report, write_report
from vst_annotator.review.session import Reading


@pytest.fixture(scope="module")
def pack():
    return load_pack("radiograph")


@pytest.fixture(scope="module")
def chests(data):
    """From another hospital than the pack's training images."""
    folder = data / "radiographs"
    with (folder / "labels.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["body_part"] == "Chest"]
    return [np.asarray(Image.open(folder / row["image"])) for row in rows[:20]]


def proposals(case, pack):
    return {term: answer.proposal for term, answer in annotate(case, pack).lesions[0].answers.items()}


def radiograph(path, pixels, **attributes):
    return save_dicom(path, uid.ComputedRadiographyImageStorage, pixels, **{"Modality": "CR"} | attributes)


def test_chest_films_are_named(pack, chests):
    said = [proposals(picture_case(pixels), pack) for pixels in chests]
    assert (
        sum((one["modality"].value, one["body_region"].value) == ("radiograph", "chest") for one in said)
        >= 17
    )


def test_ultrasound_that_fills_the_frame_gets_its_modality_and_nothing_else(pack, data):
    rows = read_table(data / "thyroid" / "labels.csv")[::18]
    said = [proposals(picture_case(Image.open(row.image)), pack) for row in rows]
    assert sum(one["modality"].value == "ultrasound" for one in said) >= len(rows) - 1
    assert sum("close-up" in one["body_region"].reason for one in said) >= len(rows) - 1


def test_simulated_ultrasound_is_admitted(pack):
    pixels = simulated_ultrasound(np.random.default_rng(1000))
    assert proposals(picture_case(pixels), pack)["modality"].value == "ultrasound"


def test_the_pack_is_small_and_its_card_is_frank(pack):
    assert sum(path.stat().st_size for path in pack.folder.rglob("*")) < 5_000_000
    card = (pack.folder / "card.html").read_text(encoding="utf-8")
    assert "labels are coarse" in card
    assert "val split" in card


def test_its_dicom_and_snomed_codes_are_those_of_pydicom(pack):
    codes = [code for term in pack.terms.values() for owner in (term, *term.values) for code in owner.codes]
    groups = [getattr(pydicom_codes, f"cid{number}") for number in (6, 29, 4010, 4031)]
    known = [code for group in groups for code in group.concepts.values()]
    known += [pydicom_codes.DCM.Modality, pydicom_codes.DCM.ImageView, pydicom_codes.DCM.TargetRegion]
    ours = {(code.scheme, code.value, code.meaning) for code in codes if code.scheme != "RADLEX"}
    assert ours <= {(code.scheme_designator, code.value, code.meaning) for code in known}


def test_its_radlex_codes_are_in_radlex(pack, data):
    radlex = gzip.decompress((data / "terms" / "RADLEX.owl.gz").read_bytes()).decode()
    for code in (
        code for value in pack.terms["modality"].values for code in value.codes if code.scheme == "RADLEX"
    ):
        assert re.search(
            rf'/{code.value}">(?:(?!rdf:about).)*?>{code.meaning}</RID:Preferred_name', radlex, re.DOTALL
        )


@pytest.mark.parametrize(
    "pixels",
    [samples.astronaut(), samples.coins(), samples.page(), samples.grass(), samples.gravel(), samples.text()]
    + [np.zeros((99, 99), np.uint8)]
    + [made_up(np.random.default_rng(seed)) for seed in range(1000, 1006)],
)
def test_what_is_no_radiological_image_gets_no_answer(pack, pixels):
    assert all(not said.values and said.reason for said in proposals(picture_case(pixels), pack).values())


def test_a_volume_gets_no_answer(pack):
    assert "volume" in proposals(whole_image(ball_case(5)), pack)["plane"].reason


def test_a_12_bit_monochrome1_film_with_a_window_reads_as_its_picture(pack, chests, tmp_path):
    stored = (3000 - 8 * chests[0].astype(int)).astype(np.uint16)
    stored[:3] = 0  # A bright strip that the window cuts off.
    path = radiograph(
        tmp_path / "film.dcm",
        stored,
        **{"PhotometricInterpretation": "MONOCHROME1", "BitsStored": 12, "HighBit": 11},
        **{"WindowCenter": 1980, "WindowWidth": 2040, "BodyPartExamined": "CHEST", "ViewPosition": "PA"},
    )
    assert [(one.verdict, one.image) for one in check_header(path, pack)] == [
        (HeaderVerdict.AGREES, "chest"),
        (HeaderVerdict.AGREES, "frontal"),
    ]


def test_the_command_lists_wrong_headers_and_changes_no_file(chests, tmp_path):
    folder = tmp_path / "films"
    radiograph(folder / "right.dcm", chests[0], BodyPartExamined="CHEST", ViewPosition="AP")
    radiograph(folder / "wrong.dcm", chests[0], BodyPartExamined="SKULL", ViewPosition="LL")
    radiograph(folder / "empty.dcm", chests[0], BodyPartExamined="", ViewPosition="XYZ")
    radiograph(folder / "ct.dcm", chests[0], Modality="CT", BodyPartExamined="SKULL")
    (folder / "cut.dcm").write_bytes((folder / "right.dcm").read_bytes()[:-999])
    before = {path: path.read_bytes() for path in folder.iterdir()}
    done = vst("check-headers", folder, "--least-probability", 0.5, "-o", tmp_path / "out.csv", ok=False)
    *listed, summary = done.stdout.splitlines()
    assert [line.partition("wrong.dcm: ")[2].partition(",")[0] for line in listed] == [
        "Body Part Examined is SKULL",
        "View Position is LL",
    ]
    assert summary == "Files: 5. Agrees: 2. Disagrees: 2. Not judged: 3. Unreadable: 1."
    assert "cut.dcm" in done.stderr
    assert len((tmp_path / "out.csv").read_text().splitlines()) == 9
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_a_pack_that_the_user_trained_tells_knee_from_hand(tmp_path):
    examples = examples_of_rows(read_table(class_folders(tmp_path / "own")), ["class"], ["gradients"])
    own = write_pack(tmp_path / "pack", train(examples, Recipe(("class",), learner="picture"), "own"))
    files = [
        radiograph(tmp_path / f"{part}.dcm", drawn("knee", 999), BodyPartExamined=part)
        for part in ("KNEE", "LEG", "HAND", "CHEST")
    ]
    assert [check_header(path, own)[0].verdict for path in files] == [
        "agrees",
        "agrees",
        "disagrees",
        "not judged",
    ]


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("KNEE", "musculoskeletal", True),
        ("CSPINE", "Cervical Spine", True),
        ("CSPINE", "head and neck", True),
        ("EXTREMITY", "Feet", True),
        ("LSPINE", "Thoracic Spine", False),
        ("KNEE", "chest", False),
        ("AP", "PA", False),
        ("RL", "lateral", True),
    ],
)
def test_names_agree_if_one_takes_in_a_part_of_the_other(first, second, expected):
    assert can_agree(first, second) == can_agree(second, first) == expected


def test_the_report_of_a_whole_picture_speaks_of_no_lengths(pack, tmp_path):
    image = image_from_picture(drawn("skull", 1), None)
    case = whole_image(build_case(image))
    for report in (annotate(case, pack), Reading.start(case, pack).report):
        measured = report.lesions[0].measurements
        assert (measured.long_axis_mm, measured.short_axis_mm, measured.area_mm2) == (None, None, None)
        assert image.notes
        assert not report.notes
    for name in ("report.html", "report.csv", "report.ttl"):
        write_report(report, tmp_path / name, case)
    assert read_report(tmp_path / "report.ttl") == report
