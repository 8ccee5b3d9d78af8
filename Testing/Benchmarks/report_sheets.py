"""For real livers: the sheets that a PDF fills, and the lesions whose words change when they are accepted.

python Testing/Benchmarks/report_sheets.py DATA
"""

import io
import sys
from pathlib import Path

from pypdf import PdfReader

import vst_annotator as vst
from vst_annotator.reports import pdf
from vst_annotator.reports.phrasing import lesion_words


def sheets(report: vst.Report, case: vst.Case) -> tuple[int, int]:
    """Of the main part, and of the appendix."""
    texts = [sheet.extract_text() for sheet in PdfReader(io.BytesIO(pdf.render(report, case))).pages]
    main = next(number for number, text in enumerate(texts) if "APPENDIX" in text.replace(" ", ""))
    return main, len(texts) - main


def changed_by_accepting(report: vst.Report) -> int:
    reading = vst.Reading(report, "Reader A")
    for lesion in report.lesions:
        reading.accept_all(lesion.id)
    return sum(
        lesion_words(report, before, marks=False) != lesion_words(reading.report, after, marks=False)
        for before, after in zip(report.lesions, reading.report.lesions, strict=True)
    )


def main(data: Path) -> None:
    for image in sorted([*data.glob("liver-ct/*_ct.nrrd"), *data.glob("lits/livers/*_ct.nrrd")]):
        mask = image.with_name(image.name.replace("_ct", "_seg"))
        case = vst.read_case(image, mask, roles={"liver": 1, "lesion": 2}, phase="portal")
        report = vst.annotate(case)
        main_part, appendix = sheets(report, case)
        print(
            f"{image.stem:13} {len(report.lesions):2} lesions, {main_part} + {appendix} sheets, "
            f"{changed_by_accepting(report)} changed by accepting"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
