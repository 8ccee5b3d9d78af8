import io
import re
from dataclasses import replace
from html import unescape

import pytest
from pypdf import PdfReader

from support.reads import LEFT, outlined
from support.reports import decided, finding, report_of, typical_lesion
from vst_annotator.errors import OutputError
from vst_annotator.packs.storage import load_pack
from vst_annotator.reports import page, pdf
from vst_annotator.reports.annotation import annotate
from vst_annotator.reports.document.compose import compose
from vst_annotator.reports.formats import write_report
from vst_annotator.reports.text import dictate
from vst_annotator.review import rewording, signing


def sheets(content):
    return PdfReader(io.BytesIO(content)).pages


def squeezed(text):
    """Lines break anywhere."""
    return re.sub(r"[\s\u200b]", "", text)


def main_part(content):
    texts = [sheet.extract_text() for sheet in sheets(content)]
    return texts[: next(number for number, text in enumerate(texts) if "APPENDIX" in squeezed(text))]


def with_free_text(text):
    return rewording.reword(report_of(typical_lesion()), "Reader A", "impression.free", text)


def test_a_usual_case_fills_one_sheet_and_reads_the_same_in_every_format():
    case = outlined(LEFT)
    report = rewording.reword(
        annotate(case, load_pack("liver-ct")), "Reader A", "impression.free", "MRI next."
    )
    content, document = pdf.render(report, case), compose(report)
    (sheet,) = main_part(content)
    html = unescape(re.sub("<[^>]*>", "", page.render(report, case)))
    lines = [document.standing, *(line for one in document.sections for line in one.lines), *document.notes]
    for written in (sheet, html, dictate(report)):
        assert [line for line in lines if squeezed(line) not in squeezed(written)] == []
    assert len(report.open_candidates) == 1
    assert len(sheets(content)[0].images) == 2  # The lesion and the candidate.
    assert all("Draft, not signed" in sheet.extract_text() for sheet in sheets(content))
    assert pdf.render(report, case) == content


def test_seventy_lesions_fill_one_sheet_and_the_appendix_lists_each():
    shapes = ("round", "ovoid", "irregular")
    lesions = [
        finding(f"L-{n}", 80 - n, segment="II", density="hypodense", shape=shapes[n % 3]) for n in range(70)
    ]
    content = pdf.render(report_of(*lesions))
    assert len(main_part(content)) == 1
    everything = squeezed("".join(sheet.extract_text() for sheet in sheets(content)))
    assert all(f"{n + 1}SegmentII:{80 - n}×" in everything for n in range(70))


@pytest.mark.parametrize(
    "text",
    [
        '#panic("x") *bold* _it_ $x$ <a> @b // c \\ ] }',
        "Läsion — Образование, Ωμέγα, Nguyễn",
        "x" * 300,
    ],
    ids=["markup", "scripts", "one long word"],
)
def test_a_user_s_text_stays_text_and_on_the_sheet(text):
    content = pdf.render(with_free_text(text))
    assert squeezed(text) in squeezed(main_part(content)[0])
    assert max(map(len, main_part(content)[0].replace("\u200b", "").splitlines())) < 200


def test_a_letter_that_no_font_has_is_refused_and_nothing_is_written(tmp_path):
    unassigned = "\u0378"
    with pytest.raises(OutputError, match="no font on this computer has"):
        write_report(with_free_text(f"a {unassigned}"), tmp_path / "a.pdf")
    assert list(tmp_path.iterdir()) == []


def test_control_characters_do_not_stop_a_pdf():
    lesion = decided(replace(typical_lesion(), name="a\x00b"), "shape", "round", comment="c\x1bd")
    assert "c d" in main_part(pdf.render(report_of(lesion)))[0]


def test_a_signed_pdf_is_never_replaced(tmp_path):
    path, draft = tmp_path / "a.pdf", with_free_text("Words.")
    signed = signing.sign(draft, "Reader A")
    for state in (report_of(typical_lesion()), draft, signed, signed):
        write_report(state, path)
    with pytest.raises(OutputError, match="signed report"):
        write_report(draft, path)
    assert "Draft" not in main_part(path.read_bytes())[0]
