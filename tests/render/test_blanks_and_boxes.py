"""A chart or a character that could not be drawn never passes in silence."""

import logging

import pytest
from weasyprint.svg import SVG

import validator
from tests.render import sample
from validator import render

NO_FONT_HAS = "\N{TANGUT COMPONENT-001}"


@pytest.fixture(autouse=True)
def silent_libraries(monkeypatch):
    """Here WeasyPrint does have something to report, and the host has turned its log off."""
    logger = logging.getLogger("weasyprint")
    monkeypatch.setattr(logger, "disabled", True)
    handlers = list(logger.handlers)
    yield
    assert (logger.disabled, logger.level, logger.handlers) == (True, logging.NOTSET, handlers)


@pytest.mark.parametrize("step", ["__init__", "draw"])
def test_a_chart_that_fails_in_weasyprint_is_an_error(tmp_path, monkeypatch, step):
    monkeypatch.setattr(SVG, step, lambda *_, **__: 1 / 0)
    with pytest.raises(validator.InputError, match="could not draw a chart"):
        validator.Dossier(sample.holding(sample.profit_chart(["current"]))).write(tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_a_label_that_no_font_has_is_reported_for_the_pdf():
    _, notes = render.documents(sample.holding(sample.profit_chart([NO_FONT_HAS])), ["pdf"])
    assert len(notes) == 1
    assert "boxes in dossier.pdf" in notes[0]
    assert "U+18800" in notes[0]


@pytest.mark.parametrize(("label", "reported"), [("दिल्ली", 1), ("서울", 1), ("თბილისი", 1), ("Київ, Łódź", 0)])
def test_a_label_outside_the_typeface_is_reported_for_the_charts_in_word(label, reported):
    _, notes = render.documents(sample.holding(sample.profit_chart([label])), ["docx"])
    assert ["boxes in the charts of dossier.docx" in note for note in notes] == [True] * reported
