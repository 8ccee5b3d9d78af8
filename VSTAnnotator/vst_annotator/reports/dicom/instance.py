"""The attributes that the SR, the SEG and the Encapsulated PDF have in common."""

from dataclasses import replace
from datetime import datetime
from typing import Any

from pydicom import Dataset

from vst_annotator.reports import json_format
from vst_annotator.reports.dicom.identifiers import InstanceUids, instance_uids
from vst_annotator.reports.dicom.strings import CHARACTER_SET, short_text
from vst_annotator.reports.report import Report
from vst_annotator.version import PRODUCT

# No standard attribute can hold a vocabulary, features or history, so the Report travels in private ones.
PRIVATE_GROUP = 0x0099
REPORT_ELEMENT = 0x01
TREE_HASH_ELEMENT = 0x02  # In a signed SR.
_SERIES_NUMBERS = {"SEG": 300, "SR": 301, "DOC": 302}


def instance_arguments(report: Report, modality: str, title: str, uids: InstanceUids) -> dict[str, Any]:
    """For the constructors of highdicom."""
    return {
        "series_instance_uid": uids.series,
        "series_number": _SERIES_NUMBERS[modality],
        "series_description": f"{PRODUCT} {title}",
        "sop_instance_uid": uids.instance,
        "instance_number": report.version,
        "manufacturer": PRODUCT,
        "manufacturer_model_name": PRODUCT,
        "software_versions": short_text(report.software),
        "device_serial_number": "0",
    }


def state_title(report: Report) -> str:
    """What a viewer's list of series should say of the report."""
    title = "report" if report.signature else "draft report"
    return title if report.version == 1 else f"{title}, version {report.version}"


def reference(sop_class_uid: str, sop_instance_uid: str) -> Dataset:
    item = Dataset()
    item.ReferencedSOPClassUID = sop_class_uid
    item.ReferencedSOPInstanceUID = sop_instance_uid
    return item


def name_predecessor(document: Dataset, report: Report, source: Dataset) -> None:
    """If the report is an amendment, refer to the object of the same kind that holds the signed version."""
    if not report.amends:
        return
    uids = instance_uids(document.Modality, report.amends, source)
    series = Dataset()
    series.SeriesInstanceUID = uids.series
    series.ReferencedSOPSequence = [reference(document.SOPClassUID, uids.instance)]
    study = Dataset()
    study.StudyInstanceUID = document.StudyInstanceUID
    study.ReferencedSeriesSequence = [series]
    document.PredecessorDocumentsSequence = [study]


def last_change(report: Report) -> datetime:
    return max([report.created, *(act.time for act in report.acts)])


def set_times(dataset: Dataset, time: datetime) -> None:
    """Date the object by its content and not by the clock, so that one UID always has one content."""
    local = time.astimezone()
    dataset.InstanceCreationDate = dataset.ContentDate = dataset.SeriesDate = f"{local:%Y%m%d}"
    # Slicer reads no fraction of a second.
    dataset.InstanceCreationTime = dataset.ContentTime = dataset.SeriesTime = f"{local:%H%M%S}"
    for equipment in dataset.get("ContributingEquipmentSequence", ()):
        equipment.pop("ContributionDateTime", None)


def convert_to_utf8(dataset: Dataset) -> None:
    """Decode what was copied from the source. pydicom would write unread sequences out in their old bytes."""

    def drop_own_character_set(item: Dataset, element: Any) -> None:
        if element.keyword == "SpecificCharacterSet":
            del item[element.tag]

    dataset.walk(drop_own_character_set)  # Each element is decoded as it is reached.
    dataset.SpecificCharacterSet = CHARACTER_SET


def embed_report(dataset: Dataset, report: Report) -> None:
    """Without its identity, which an anonymiser would not find there."""
    block = dataset.private_block(PRIVATE_GROUP, PRODUCT, create=True)
    block.add_new(REPORT_ELEMENT, "OB", json_format.encode(replace(report, identity=None)))
