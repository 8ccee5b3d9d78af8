"""A lesion's axes, volume and mean attenuation as content items."""

from collections.abc import Sequence
from typing import NamedTuple

from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code

from vst_annotator.reports.dicom.coordinates import ImageCoordinates
from vst_annotator.reports.dicom.items import code_item, number_item, reader_item, text_item
from vst_annotator.reports.dicom.strings import own_code, unit_code
from vst_annotator.reports.report import Finding, Report
from vst_annotator.reports.size import Axis, stated_axes

_SOURCE = own_code("source", "Source of the measurement")
_OUTLINE = own_code("outline", "Computed from the outline")
_READER = own_code("reader", "Measured by a reader")


class _Measurement(NamedTuple):
    quantity: Code
    value: float | None
    unit: Code
    children: bytes = b""
    source: Code = _OUTLINE

    def as_number(self) -> bytes:
        return b"" if self.value is None else number_item(self.quantity, self.value, self.unit, self.children)

    def as_text(self) -> bytes:
        if self.value is None:
            return b""
        return text_item(self.quantity, f"{self.value:.7g} {self.unit.meaning}. {self.source.meaning}.")


def measurement_rows(
    report: Report, findings: Sequence[Finding], coordinates: ImageCoordinates
) -> list[tuple[int, bytes]]:
    """Each finding's index and items, for Slicer's table, which is filled by position under its first row.

    So what some lesions lack comes last in a row, and the fullest rows come first. Validators refuse a number
    without a value, so the rare one that would follow a gap is given in words.
    """
    table = [_measurements(report, finding, coordinates) for finding in findings]
    gaps = [sum(cell.value is None for cell in column) for column in zip(*table, strict=True)]
    column_order = sorted(range(len(gaps)), key=gaps.__getitem__)
    rows = []
    for index, row in enumerate(table):
        cells = [row[column] for column in column_order]
        filled = next((place for place, cell in enumerate(cells) if cell.value is None), len(cells))
        items = [cell.as_number() for cell in cells[:filled]] + [cell.as_text() for cell in cells[filled:]]
        rows.append((-filled, index, b"".join(items)))
    return [(index, items) for _, index, items in sorted(rows)]


def _measurements(report: Report, finding: Finding, coordinates: ImageCoordinates) -> list[_Measurement]:
    measured, length_unit = finding.measurements, unit_code("mm" if report.calibrated else "pixels")

    def of_axis(quantity: Code, axis: Axis) -> _Measurement:
        source = _READER if axis.reader else _OUTLINE
        children = code_item(_SOURCE, source, "HAS CONCEPT MOD")
        if axis.reader:
            children += reader_item(axis.reader)
        if axis.ends:
            children += coordinates.line(axis.ends)
        elif measured.long_axis:
            # No line stands for a typed length, but OHIF fails on a lesion without coordinates.
            children += coordinates.middle(measured.long_axis)
        return _Measurement(quantity, axis.length, length_unit, children, source)

    long, short = stated_axes(report, finding)
    is_mean = code_item(codes.DCM.Derivation, codes.SCT.Mean, "HAS CONCEPT MOD")
    return [
        of_axis(codes.SCT.LongAxis, long),
        of_axis(codes.SCT.ShortAxis, short),
        # Without a modifier: OHIF drops a number that has one but no coordinates.
        _Measurement(codes.SCT.Volume, measured.volume_ml, unit_code("mL")),
        _Measurement(codes.DCM.AttenuationCoefficient, measured.mean_hu, unit_code("HU"), is_mean),
    ]
