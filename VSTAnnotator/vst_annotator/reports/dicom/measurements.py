"""A lesion's measurements as content items, each of which says whose it is."""

from collections.abc import Sequence

from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code

from vst_annotator.reports.dicom.evaluations import reader_item
from vst_annotator.reports.dicom.items import code_item, number_item, text_item
from vst_annotator.reports.dicom.strings import own_code
from vst_annotator.reports.report import Finding, Report
from vst_annotator.reports.size import stated_axes

_MM = Code("mm", "UCUM", "millimeter")
_PIXELS = Code("{pixels}", "UCUM", "pixels")
# The quantity, its unit, and how it was derived; in the order of `_values`.
_COLUMNS = (
    (codes.SCT.LongAxis, _MM, None),
    (codes.SCT.ShortAxis, _MM, None),
    (codes.SCT.Volume, Code("ml", "UCUM", "milliliter"), None),
    (codes.DCM.AttenuationCoefficient, Code("[hnsf'U]", "UCUM", "Hounsfield unit"), codes.SCT.Mean),
)
_SOURCE = own_code("source", "Source of the measurement")
_OUTLINE = own_code("outline", "Computed from the outline")
_READER = own_code("reader", "Measured by a reader")


def measurement_rows(report: Report, findings: Sequence[Finding]) -> list[tuple[int, bytes]]:
    """Each finding's index and items, for Slicer's table, which is filled by position under its first row.

    So what some lesions lack comes last in a row, and the fullest rows come first. Validators refuse a number
    without a value, so the rare one that would follow a gap is given in words.
    """
    table = [_values(report, finding) for finding in findings]
    gaps = [sum(row[column][0] is None for row in table) for column in range(len(_COLUMNS))]
    order = sorted(range(len(_COLUMNS)), key=gaps.__getitem__)
    rows = []
    for index, row in enumerate(table):
        cells = next((place for place, column in enumerate(order) if row[column][0] is None), len(order))
        items = [_item(report, column, *row[column], place < cells) for place, column in enumerate(order)]
        rows.append((-cells, index, b"".join(items)))
    return [(index, items) for _, index, items in sorted(rows)]


def _values(report: Report, finding: Finding) -> list[tuple[float | None, str | None]]:
    axes = [(axis.length, axis.reader) for axis in stated_axes(report, finding)]
    return [*axes, (finding.measurements.volume_ml, None), (finding.measurements.mean_hu, None)]


def _item(report: Report, column: int, value: float | None, reader: str | None, as_number: bool) -> bytes:
    if value is None:
        return b""
    (quantity, unit, derivation), source = _COLUMNS[column], _READER if reader else _OUTLINE
    unit = _PIXELS if unit == _MM and not report.calibrated else unit
    if not as_number:
        return text_item(quantity, f"{value:.7g} {unit.meaning}. {source.meaning}.")
    children = code_item(_SOURCE, source, "HAS CONCEPT MOD")
    if derivation:
        children += code_item(codes.DCM.Derivation, derivation, "HAS CONCEPT MOD")
    return number_item(quantity, value, unit, children + (reader_item(reader) if reader else b""))
