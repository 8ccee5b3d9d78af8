"""The document in the panel, and a reader's own words in it."""

import pytest

from vst_annotator.reports.document.compose import compose
from VSTAnnotatorLib.Panel import ReportTab

WORDS = "<b>Two</b> & more: 肝."


@pytest.fixture
def tab(reader, phantom):
    reader.open_tab("Report")
    return reader


def shown(reader):
    return reader["document"].toPlainText()


def write(reader, key, text):
    reader.click_passage(key)
    assert reader["passage"].visible
    reader["passage"].selectAll()
    reader["passage"].insertPlainText(text)


def lesion_key(reader):
    return f"lesion.{reader.report.lesions[0].id}"


def test_the_tab_shows_the_document_and_follows_each_decision(tab):
    assert all(line in shown(tab) for section in compose(tab.report).sections for line in section.lines)
    tab.controller.act(
        lambda: tab.controller.reading.decide(tab.report.lesions[0].id, "density", "hyperdense")
    )
    assert "mm hyperdense" in shown(tab)


def test_a_click_of_the_mouse_opens_a_passage(tab):
    view = tab["document"]
    assert view.find("Only the liver")
    cursor = view.textCursor()
    cursor.setPosition(cursor.selectionStart() + 2)
    tab.click_at(view.viewport(), view.cursorRect(cursor).center())
    assert tab["passage"].plainText.endswith("Only the liver is reported.")


def test_typed_words_stay_text_and_are_signed_without_a_further_click(tab):
    write(tab, "impression.free", WORDS)
    tab.sign()
    assert compose(tab.report).sections[-1].lines[-1] == WORDS
    assert WORDS in shown(tab)
    assert "href" not in tab["document"].toHtml()
    assert not tab["passage"].visible


def test_words_are_stored_as_the_editor_is_left_and_can_be_undone(tab):
    write(tab, lesion_key(tab), WORDS)
    tab["lesions"].setFocus()
    assert [one.text for one in tab.report.rewordings] == [WORDS]
    tab.click("undo")
    assert WORDS not in shown(tab) + tab["passage"].plainText


def test_letters_typed_into_a_passage_are_no_reading_keys(tab):
    tab.click_passage("findings.free")
    tab.press("UNA")
    tab.click("closePassage")
    assert [one.text for one in tab.report.acts] == ["una"]


def test_words_whose_facts_changed_wait_to_be_kept_or_discarded(tab):
    key, lesion_id = lesion_key(tab), tab.report.lesions[0].id
    for passage in (key, "impression.free"):
        write(tab, passage, f"{WORDS} {passage}")
    tab.controller.act(lambda: tab.controller.reading.decide(lesion_id, "density", "hyperdense"))
    assert shown(tab).count("Click to keep or discard") == 2
    tab.click("sign")
    tab.answer("Sign")
    tab.wait()
    assert "Keep, reword or discard" in tab.notice
    for passage, button in ((key, "keepWords"), ("impression.free", "discardWords")):
        tab.click_passage(passage)
        tab.click(button)
    tab.sign()
    assert [one.key for one in tab.report.rewordings] == [key]


def test_words_on_a_lesion_that_is_gone_can_be_kept_as_free_text(tab):
    key, lesion_id = lesion_key(tab), tab.report.lesions[0].id
    write(tab, key, WORDS)
    tab.controller.act(lambda: tab.controller.reading.judge(lesion_id, "not a lesion"))
    tab.click_passage(key)
    tab.click("keepWords")
    assert [(one.key, one.text) for one in tab.report.rewordings] == [("findings.free", WORDS)]


def test_blind_mode_hides_the_document(tab):
    tab.click("blind")
    assert shown(tab) == ""
    assert "blind mode" in tab["passageHint"].text


def test_nothing_is_composed_while_the_terms_are_read(reader, phantom, monkeypatch):
    composed = []
    monkeypatch.setattr(ReportTab, "compose", lambda *given: composed.append(given) or compose(*given))
    reader.press("YYA")
    assert composed == []
    reader.open_tab("Report")
    reader.controller.refresh()
    assert len(composed) == 1


def test_the_editor_needs_no_more_height_than_the_terms(tab):
    tab.click_passage("findings.free")
    tab.pause(5)
    heights = [page.widget.minimumSizeHint.height() for page in (tab.panel.document, tab.panel.terms)]
    assert heights[0] <= heights[1]
