"""What the SEG and the SR must agree on: the lesions' site and UIDs."""

import uuid

from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code

from vst_annotator.case.case import Role
from vst_annotator.reports.report import Finding, Report


def site_of(report: Report) -> Code | None:
    """The organ that the report is about, if its masks or its pack say."""
    words = report.pack.name.lower().replace("_", "-").split("-")
    if "lung" in words:
        return codes.SCT.Lung
    return codes.SCT.Liver if "liver" in words or Role.LIVER in report.mask_hashes else None


def derived_uid(name: str) -> str:
    """The same UID for the same name, under the root that ISO sets aside for UUIDs."""
    return f"2.25.{uuid.uuid5(uuid.NAMESPACE_URL, f'urn:vst-annotator:{name}').int}"


def tracking_uid(report: Report, finding: Finding) -> str:
    """Shared by the SEG and the SR, and by all versions of the report."""
    return derived_uid(f"{report.id}:{finding.id}")
