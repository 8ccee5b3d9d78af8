"""What the objects of one report must agree on: their UIDs, and the lesions' site.

Every UID is derived from what its object holds. So an archive that gets a report twice keeps it once, and an
amendment can name its predecessor without having its file.
"""

import uuid
from typing import NamedTuple

from pydicom import Dataset
from pydicom.sr.coding import Code

from vst_annotator.reports.codes import site_of
from vst_annotator.reports.dicom.strings import short_text
from vst_annotator.reports.report import Finding, Report
from vst_annotator.reports.tracks import track_of


class InstanceUids(NamedTuple):
    series: str
    instance: str


def instance_uids(modality: str, content_hash: str, source: Dataset) -> InstanceUids:
    """Each object is a series of its own. A copy of the images under other UIDs gets other objects."""
    name = f"{modality}:{content_hash}:{source.SeriesInstanceUID}"
    return InstanceUids(derived_uid(f"series:{name}"), derived_uid(f"instance:{name}"))


def tracking_uid(report: Report, finding: Finding) -> str:
    """Shared by the SEG and the SR, by all versions of the report, and by the lesion's later studies."""
    return derived_uid(track_of(report, finding))


def derived_uid(name: str) -> str:
    """The same UID for the same name, under the root that ISO sets aside for UUIDs."""
    return f"2.25.{uuid.uuid5(uuid.NAMESPACE_URL, f'urn:vst-annotator:{name}').int}"


def site_code(report: Report) -> Code | None:
    site = site_of(report)
    return Code(site.value, site.scheme, short_text(site.meaning)) if site else None
