"""A signature's seal: a hash of all that was signed, which shows that a stored report was edited since.

It is no cryptographic signature. It guards against edits, and proves nobody's identity.
"""

from dataclasses import replace

from vst_annotator.reports.hashes import content_hash
from vst_annotator.reports.report import Report


def seal_of(report: Report) -> str:
    signature = report.signature and replace(report.signature, seal="")
    return content_hash(replace(report, signature=signature, identity=None))


def sealed(report: Report) -> Report:
    """The report with a seal in its signature, if it is signed and has none."""
    if not report.signature or report.signature.seal:
        return report
    return replace(report, signature=replace(report.signature, seal=seal_of(report)))


def is_edited_since_signing(report: Report) -> bool:
    if not report.signature:
        return False
    # The first release made no seals, and wrote neither of these fields.
    must_have_seal = report.pack_hash or report.history
    return bool(report.signature.seal or must_have_seal) and report.signature.seal != seal_of(report)
