import csv
import json
import socket
from dataclasses import replace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from support.reports import TERMS, TIME, decided, finding, report_of, typical_lesion
from vst_annotator.errors import InputError, OutputError
from vst_annotator.reports import content
from vst_annotator.reports.formats import FORMATS, check_outputs, read_report, write_report
from vst_annotator.reports.report import Judgement, Signature, Verdict

STORED = (".json", ".ttl", ".rdf", ".jsonld")
WITHOUT_IMAGE = [extension for extension in FORMATS if not extension.endswith(".dcm")]
DRAFT = report_of(typical_lesion())
REVIEWED = report_of(decided(typical_lesion(), "shape", "round"))
SIGNED = replace(REVIEWED, signature=Signature("Reader A", TIME))


def table_of(report, folder):
    write_report(report, folder / "lesions.csv")
    with (folder / "lesions.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_the_lesion_table_has_measurements_then_each_term(tmp_path):
    (row,) = table_of(report_of(typical_lesion(), case_id="=1+1"), tmp_path)
    assert list(row)[:3] == ["case_id", "lesion_id", "centroid_l_mm"]
    assert list(row)[8:12] == ["mean_hu", "segment", "segment_probability", "segment_status"]
    assert (row["case_id"], row["long_axis_mm"], row["length_unit"]) == ("'=1+1", "32.3", "mm")
    assert (row["shape"], row["shape_probability"], row["shape_status"]) == ("ovoid", "0.8125", "proposed")
    assert (row["conspicuity"], row["conspicuity_status"], row["conspicuity_score"]) == (
        "",
        "not assessed",
        "",
    )


def test_the_table_gives_a_reader_s_value_no_probability_and_a_rejected_outline_no_row(tmp_path):
    lesion = decided(REVIEWED.lesions[0], "density", "hypodense", bulk=True)
    rejected = replace(finding("L-2"), verdict=Verdict("Reader A", TIME, Judgement.NOT_A_LESION))
    (row,) = table_of(report_of(lesion, rejected), tmp_path)
    assert (row["shape"], row["shape_probability"], row["shape_status"]) == ("round", "", "changed")
    assert row["density_status"] == "accepted in bulk"


def test_a_term_named_like_another_s_column_does_not_overwrite_it(tmp_path):
    terms = {name: replace(TERMS["shape"], name=name) for name in ("shape", "shape_status")}
    lesion = finding(terms=terms, shape="round", shape_status="ovoid")
    (row,) = table_of(report_of(lesion, terms=terms), tmp_path)
    assert (row["shape_status"], row["term_shape_status"]) == ("proposed", "ovoid")


@pytest.mark.parametrize("extension", WITHOUT_IMAGE)
def test_proposals_replace_proposals_but_never_a_reader_s_work(tmp_path, extension):
    path = tmp_path / f"report{extension}"
    for report in (DRAFT, replace(DRAFT, id="another"), REVIEWED, SIGNED, SIGNED):
        write_report(report, path)
    before = path.read_bytes()
    with pytest.raises(OutputError, match="reader's decisions"):
        check_outputs([path])
    with pytest.raises(OutputError, match="reader's decisions"):
        write_report(DRAFT, path)
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        (SIGNED, replace(REVIEWED, version=2)),
        (REVIEWED, replace(REVIEWED, id="another")),
        (REVIEWED, report_of(decided(typical_lesion(), "shape", "ovoid", reader="Reader B"))),
    ],
)
def test_a_signed_report_or_another_reviewed_one_is_not_replaced(tmp_path, earlier, later):
    write_report(earlier, tmp_path / "report.json")
    with pytest.raises(OutputError, match="Choose another name"):
        write_report(later, tmp_path / "report.json")


def test_outputs_are_checked_for_format_folders_and_inputs(tmp_path):
    (tmp_path / "folder.json").mkdir()
    (tmp_path / "input.csv").write_text("a,b")
    (tmp_path / "link.csv").symlink_to(tmp_path / "input.csv")
    for name, message in (("a.docx", "names no format"), ("folder.json", "folder"), ("link.csv", "inputs")):
        with pytest.raises(OutputError, match=message):
            check_outputs([tmp_path / name], [tmp_path / "input.csv"])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format":1', '"format":2', "newer VSTAnnotator"),
        ('"values":["round"]', '"values":["square"]', "not a value of 'shape'"),
        ('"status":"changed"', '"status":"proposed"', "cannot be 'proposed'"),
        ('"voxel_count":18', '"voxel_count":"many"', "voxel_count"),
    ],
)
def test_a_report_that_contradicts_itself_is_refused_with_the_cause(tmp_path, old, new, message):
    path = tmp_path / "report.json"
    write_report(REVIEWED, path)
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        read_report(path)


def test_a_missing_or_oversized_report_is_refused(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="Cannot read"):
        read_report(tmp_path / "report.json")
    write_report(DRAFT, tmp_path / "report.json")
    monkeypatch.setattr(content, "MOST_BYTES", 100)
    with pytest.raises(InputError, match="at most"):
        read_report(tmp_path / "report.json")


@pytest.mark.parametrize("extension", STORED)
def test_no_report_is_written_that_is_too_large_to_read(tmp_path, monkeypatch, extension):
    monkeypatch.setattr(content, "MOST_BYTES", 100)
    with pytest.raises(OutputError, match="at most"):
        write_report(DRAFT, tmp_path / f"report{extension}")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("extension", STORED)
@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.floats(0, 1), st.integers(0, 300), st.binary(max_size=3))
def test_a_damaged_report_opens_or_gets_our_own_error(tmp_path, caplog, extension, place, length, junk):
    whole, damaged = tmp_path / f"whole{extension}", tmp_path / f"damaged{extension}"
    if not whole.exists():
        write_report(REVIEWED, whole)
    content = whole.read_bytes()
    start = int(place * len(content))
    damaged.write_bytes(content[:start] + junk + content[start + length :])
    try:
        outcome = read_report(damaged).format == 1
    except InputError as error:
        outcome = damaged.name in str(error)
    assert outcome
    assert not caplog.records


@pytest.fixture
def elsewhere(tmp_path, monkeypatch):
    """A file that a report must not open. No socket can be made meanwhile."""
    monkeypatch.setattr(socket, "socket", lambda *_: pytest.fail("A socket was opened."))
    path = tmp_path / "elsewhere.jsonld"
    path.write_text('{"@context": {}}')
    return path.as_uri()


@pytest.mark.parametrize(
    "context",
    [
        lambda uri: uri,
        lambda uri: [{}, uri],
        lambda uri: [[uri]],
        lambda uri: {"@import": uri},
        lambda uri: {"a": {"@id": "urn:a", "@context": uri}},
    ],
)
def test_json_ld_takes_no_context_from_elsewhere(tmp_path, elsewhere, context):
    (tmp_path / "a.jsonld").write_text(json.dumps({"@context": context(elsewhere), "a": {}}))
    with pytest.raises(InputError, match="context elsewhere"):
        read_report(tmp_path / "a.jsonld")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_rdf_xml_expands_no_entity(tmp_path, elsewhere, encoding):
    (tmp_path / "a.rdf").write_text(f'<!DOCTYPE a [<!ENTITY b SYSTEM "{elsewhere}">]><a>&b;</a>', encoding)
    with pytest.raises(InputError, match="DOCTYPE"):
        read_report(tmp_path / "a.rdf")
