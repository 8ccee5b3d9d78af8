"""What a report knows of its patient and study, and what it keeps to itself."""

from dataclasses import replace
from datetime import date

import numpy as np
import pydicom
import pytest
import SimpleITK as sitk

import vst_annotator as vst
from support.dicom_files import STUDY, save_enhanced, save_series
from vst_annotator.case.patients import SECRET_VARIABLE, date_shift, patient_key
from vst_annotator.errors import InputError, OutputError
from vst_annotator.io.dicom.origin import origin_of
from vst_annotator.reports.formats import FORMATS
from vst_annotator.reports.report import Candidate
from vst_annotator.reports.study import days_between, identified, shown_date, with_image_numbers

SERIES = "1.2.826.0.1.3680043.8.498.77"
HEADER = {
    "StudyDate": "20190331",
    "PatientSex": "M",
    "SeriesNumber": 4,
    "SeriesInstanceUID": SERIES,
    "AccessionNumber": "ACC-0815",
    "StudyDescription": "CT for Dr Quincy",
}
SECRETS = ["Müller", "MRN-4711", "ACC-0815", "Quincy", STUDY, SERIES]
SECRETS += ["20190331", "2019-03-31", "31 March 2019", "19500304", "1950-03-04", "4 March 1950"]
ORIGINS = [(0, 0, 2 * k) for k in range(9)]
WIDEST_SLICE = 5


def ball():
    k, j, i = np.indices((9, 24, 24))
    return np.sqrt((2 * (k - WIDEST_SLICE)) ** 2 + (j - 12) ** 2 + (i - 12) ** 2) < 5.1


def dicom_case(folder, **attributes):
    save_series(folder, 100 - 60 * ball(), ORIGINS, **HEADER | attributes)
    return vst.read_case(folder, as_image(ball().astype(np.uint8)), case_id="a")


def as_image(voxels):
    image = sitk.GetImageFromArray(voxels)
    image.SetSpacing((1, 1, 2))
    return image


def undated_report(**given):
    images = as_image((100 - 60 * ball()).astype(np.int16)), as_image(ball().astype(np.uint8))
    return vst.annotate(vst.read_case(*images, **given))


@pytest.fixture(scope="module")
def case(tmp_path_factory):
    return dicom_case(tmp_path_factory.mktemp("series"))


@pytest.fixture(scope="module")
def report(case):
    return vst.annotate(case)


def test_a_report_knows_its_study_series_and_image(case, report):
    study, (series,) = report.study, report.study.series
    assert (study.sex, study.age_years) == ("male", 69)
    assert (series.number, series.modality, series.slice_thickness_mm) == (4, "CT", 2)
    assert 365 <= (date(2019, 3, 31) - study.date).days <= 3650
    headers = [pydicom.dcmread(path) for path in case.image.dicom_files]
    (widest,) = (one for one in headers if one.ImagePositionPatient[2] == ORIGINS[WIDEST_SLICE][2])
    assert report.lesions[0].image_number == widest.InstanceNumber


def test_the_image_number_follows_a_readers_calliper(case, report):
    reading, (lesion,) = vst.Reading(report, "Dr A"), report.lesions
    reading.update(case, vst.load_pack("liver-ct"))
    reading.measure(lesion.id, "long", ((8, 12, 8), (16, 12, 8)))
    headers = [pydicom.dcmread(path) for path in case.image.dicom_files]
    (measured_on,) = (one for one in headers if one.ImagePositionPatient[2] == 8)
    assert reading.report.lesions[0].image_number == measured_on.InstanceNumber
    reading.decide(lesion.id, "size", "9")
    assert reading.report.lesions[0].image_number == lesion.image_number


def test_a_candidate_has_an_image_number_too(case, report):
    (lesion,) = report.lesions
    candidate = Candidate("C-1", lesion.outline, lesion.measurements, 0.5)
    numbered = with_image_numbers(replace(report, candidates=(candidate,)), case.image)
    assert numbered.candidates[0].image_number == lesion.image_number


def test_a_table_gives_the_date_unless_it_could_be_read_in_two_ways(tmp_path, report):
    sitk.WriteImage(as_image((100 - 60 * ball()).astype(np.int16)), tmp_path / "ct.nrrd")
    sitk.WriteImage(as_image(ball().astype(np.uint8)), tmp_path / "mask.nrrd")
    rows = [
        f"{name},ct.nrrd,mask.nrrd,MRN-4711,{day}" for name, day in (("a", "2019-04-03"), ("b", "3/4/19"))
    ]
    (tmp_path / "cases.csv").write_text("\n".join(["case_id,image,mask,patient_id,Study Date", *rows]))
    vst.run_batch(tmp_path / "cases.csv", tmp_path, jobs=1)
    dated, undated = (vst.read_report(tmp_path / "reports" / f"{name}.json") for name in "ab")
    assert days_between(report.study, dated.study) == 3
    assert (undated.study, undated.notes[-1][:35]) == (None, "The table's study_date was not used")


def test_an_identified_table_names_the_patient(tmp_path, case, report):
    vst.write_report(report, tmp_path / "report.csv", case, identified=True)
    assert 'MRN-4711,"Müller, Jörg",2019-03-31' in (tmp_path / "report.csv").read_text("utf-8")


def test_the_image_number_of_an_enhanced_file_is_its_frame(tmp_path):
    path = save_enhanced(tmp_path / "ct.dcm", 100 - 60 * ball(), ORIGINS, (1, 1))
    number = vst.annotate(vst.read_case(path, as_image(ball().astype(np.uint8)))).lesions[0].image_number
    frame = pydicom.dcmread(path).PerFrameFunctionalGroupsSequence[number - 1]
    assert frame.PlanePositionSequence[0].ImagePositionPatient[2] == ORIGINS[WIDEST_SLICE][2]


@pytest.mark.parametrize("number", [1, None])
def test_images_without_numbers_of_their_own_give_none(tmp_path, number):
    assert vst.annotate(dicom_case(tmp_path, InstanceNumber=number)).lesions[0].image_number is None


@pytest.mark.parametrize("suffix", [suffix for suffix in FORMATS if not suffix.endswith(".dcm")])
def test_by_default_no_format_but_dicom_identifies_anyone(tmp_path, case, report, suffix):
    vst.write_report(identified(report, case), tmp_path / f"report{suffix}", case)
    content = (tmp_path / f"report{suffix}").read_bytes()
    assert [secret for secret in SECRETS if secret.encode() in content] == []


@pytest.mark.parametrize("suffix", [".json", ".ttl", ".rdf", ".jsonld"])
def test_an_identified_file_names_the_patient_and_opens_without_the_name(tmp_path, case, report, suffix):
    reading = vst.Reading(report, "Dr A")
    reading.sign()
    vst.write_report(reading.report, tmp_path / f"report{suffix}", case, identified=True)
    content = (tmp_path / f"report{suffix}").read_text("utf-8")
    assert all(fact in content for fact in ("MRN-4711", "2019-03-31", STUDY))
    opened = vst.read_report(tmp_path / f"report{suffix}")
    assert opened == reading.report
    assert opened.identity is None


def test_an_identified_report_needs_its_own_case(tmp_path, case, report):
    for other in (None, replace(case, id="b")):
        with pytest.raises(OutputError, match="needs the case"):
            vst.write_report(report, tmp_path / "report.txt", other, identified=True)


def test_order_and_intervals_survive_the_shift(tmp_path, case, report):
    earlier = vst.annotate(dicom_case(tmp_path, StudyDate="20181231", StudyInstanceUID="1.2.3")).study
    assert (days_between(earlier, report.study), days_between(report.study, earlier)) == (90, -90)
    assert earlier.key != report.study.key
    assert shown_date(report, earlier) == earlier.date
    assert shown_date(identified(report, case), earlier) == date(2018, 12, 31)


def test_a_date_given_for_another_format_is_on_the_patients_calendar(report):
    later = undated_report(patient_id="MRN-4711", study_date="2019-04-30")
    assert (later.patient_key, days_between(report.study, later.study)) == (report.patient_key, 30)
    assert undated_report().study is None


def test_dates_that_were_shifted_differently_are_not_compared(report, monkeypatch):
    assert days_between(report.study, undated_report(study_date="2019-04-30").study) is None
    monkeypatch.setenv(SECRET_VARIABLE, "another site")
    elsewhere = undated_report(patient_id="MRN-4711", study_date="2019-04-30").study
    assert days_between(report.study, elsewhere) is None
    assert shown_date(report, elsewhere) is None


def test_patients_are_shifted_differently_but_not_by_who_issued_their_id():
    assert len({date_shift(patient_key(f"MRN-{number}"))[0] for number in range(50)}) > 40
    assert date_shift(patient_key("7", "Hospital")) == date_shift(patient_key("7"))


def test_a_reader_dates_a_study_and_an_update_keeps_it():
    images = as_image((100 - 60 * ball()).astype(np.int16)), as_image(ball().astype(np.uint8))
    case = vst.read_case(*images)
    reading = vst.Reading.start(case, "liver-ct", "Dr A")
    reading.set_study_date(date(2020, 2, 29))
    reading.update(case, reading.pack)
    assert identified(reading.report, case).identity.study_date == date(2020, 2, 29)
    assert reading.report.study.date < date(2019, 3, 2)


@pytest.mark.parametrize("text", ["31/03/2019", "2019-02-30", "2019-03", "1900-01-01"])
def test_a_date_that_cannot_be_a_studys_is_refused(text):
    with pytest.raises(InputError, match="`study_date`"):
        undated_report(study_date=text)


@pytest.mark.parametrize(
    ("header", "years"),
    [
        ({"PatientBirthDate": "19500401", "StudyDate": "20190331"}, 68),
        ({"PatientBirthDate": "19500331", "StudyDate": "20190331"}, 69),
        ({"PatientBirthDate": "19500101", "StudyDate": "20190331", "PatientAge": "045Y"}, 45),
        ({"PatientBirthDate": "19000101", "StudyDate": "20190331"}, None),
        ({"PatientBirthDate": "00000000", "PatientAge": "000Y"}, None),
    ],
)
def test_the_age_ignores_what_anonymisers_leave(header, years):
    assert origin_of(header.get).age_years == years


def test_an_age_over_90_is_not_told(tmp_path):
    assert vst.annotate(dicom_case(tmp_path, PatientBirthDate="19150101")).study.age_years == 90
