"""What the SEG and the SR must agree on: the lesions' site and UIDs."""

import uuid

from pydicom.sr.coding import Code

from vst_annotator.case.organ_type import known_organs
from vst_annotator.packs.vocabulary import site_code
from vst_annotator.reports.dicom.strings import short_text
from vst_annotator.reports.report import Finding, Report
from vst_annotator.reports.tracks import track_of


def site_of(report: Report) -> Code | None:
    """The organ that the report's pack declares. Failing that, one that its name or the masks speak of."""
    words = report.pack.name.lower().replace("_", "-").split("-")
    named = [
        organ for names in (words, report.mask_hashes) for organ in known_organs() if organ.name in names
    ]
    site = report.pack.site or (site_code(named[0]) if named else None)
    return Code(site.value, site.scheme, short_text(site.meaning)) if site else None


def derived_uid(name: str) -> str:
    """The same UID for the same name, under the root that ISO sets aside for UUIDs."""
    return f"2.25.{uuid.uuid5(uuid.NAMESPACE_URL, f'urn:vst-annotator:{name}').int}"


def tracking_uid(report: Report, finding: Finding) -> str:
    """Shared by the SEG and the SR, and by all versions of the report."""
    return derived_uid(track_of(report, finding))
