from dataclasses import replace

import pytest

from support.command import vst
from support.reports import TERMS, decided, finding, report_of
from vst_annotator.cohort.precedents import PastReport, lesions_like, read_precedents
from vst_annotator.cohort.store.indexing import index_reports
from vst_annotator.errors import InputError
from vst_annotator.packs.vocabulary import Scale, Term
from vst_annotator.reports.formats import write_report


def lesion(name, size, texture, **values):
    return finding(name, size, {"glcm_contrast": texture, "glcm_entropy": 1000 * texture}, **values)


OWN = lesion("own", 30, 5.0, shape="round", density="hypodense", conspicuity="faint")
REPORT = report_of(OWN, lesion("sibling", 30, 5.0), patient_key="p1")
LESIONS = (
    lesion("same features", 30, 5.0, shape="irregular", density="hyperdense", conspicuity="striking"),
    decided(
        lesion("same terms", 5, 0.1, shape="ovoid", density="hypodense", conspicuity="faint"),
        "shape",
        "round",
    ),
    lesion("near in both", 31, 5.1, shape="round", density="hypodense", conspicuity="clear"),
    *(lesion(f"far {size}", size, size / 10, shape="ovoid") for size in (6, 7, 8, 80, 90, 99)),
)
EARLIER = [report_of(one, id=one.id, case_id=f"of {one.id}") for one in LESIONS]


def nearest_ids(reports, **options):
    return [found.lesion.id for found in lesions_like(REPORT, OWN, map(PastReport.of, reports), **options)]


@pytest.mark.parametrize(
    ("by", "first"), [("features", "same features"), ("terms", "same terms"), ("both", "near in both")]
)
def test_the_nearest_lesion_depends_on_what_is_compared(by, first):
    assert nearest_ids(EARLIER, by=by, count=1) == [first]


def test_the_same_patient_and_other_kinds_of_lesion_are_no_precedents():
    same_patient = replace(EARLIER[0], patient_key="p1")
    terms = {name: Term(name, name) for name in ("spiculation", "texture")}
    nodule = report_of(finding(terms=terms), case_id="lung", terms=terms)
    assert nearest_ids([REPORT, same_patient, nodule, replace(EARLIER[0], calibrated=False)]) == []


def test_what_readers_said_is_kept_apart_from_proposals():
    (found,) = lesions_like(REPORT, OWN, map(PastReport.of, EARLIER), reviewed_only=True)
    assert (found.lesion.said, found.lesion.readers) == ({"shape": ("round",)}, ("Reader A",))
    assert set(found.lesion.proposed) == {"density", "conspicuity"}


def test_a_lesion_without_terms_cannot_be_compared_by_them():
    with pytest.raises(InputError, match="no terms"):
        lesions_like(REPORT, REPORT.lesions[1], map(PastReport.of, EARLIER), by="terms")


def test_a_store_and_a_folder_of_reports_give_the_same_precedents(tmp_path):
    for number, report in enumerate(EARLIER):
        write_report(report, tmp_path / "reports" / f"{number}.json")
    index_reports(EARLIER, tmp_path / "store")
    from_store, from_files = (read_precedents([tmp_path / name]) for name in ("store", "reports"))
    assert {past.id: past for past in from_store} == {past.id: past for past in from_files}
    write_report(REPORT, tmp_path / "own.json")
    done = vst("like", tmp_path / "own.json", "--store", tmp_path / "store", "--by", "terms", "--count", 1)
    assert "Reader A  shape: round" in done.stdout


def test_two_readers_copies_of_a_case_both_show_and_their_draft_does_not(tmp_path):
    draft = EARLIER[0]
    copies = [
        replace(draft, lesions=(decided(draft.lesions[0], "shape", shape, reader=reader),))
        for reader, shape in (("Reader A", "round"), ("Reader B", "ovoid"))
    ]
    for number, report in enumerate([copies[0], draft, copies[1], copies[0]]):
        write_report(report, tmp_path / "reports" / str(number) / "case.json")
    index_reports(copies, tmp_path / "store")
    for name in ("reports", "store"):
        found = lesions_like(REPORT, OWN, read_precedents([tmp_path / name]))
        assert sorted((*one.lesion.readers, *one.lesion.said["shape"]) for one in found) == [
            ("Reader A", "round"),
            ("Reader B", "ovoid"),
        ]


def test_an_earlier_lesion_has_the_size_that_its_reader_gave():
    terms = TERMS | {"size": Term("size", "Long axis", Scale.NUMBER, unit="mm")}
    (past,) = PastReport.of(report_of(decided(finding(terms=terms), "size", "33"), terms=terms)).lesions
    assert past.features["long_axis_mm"] == 33
