"""Writing documents leaves the host's process as it was, even from two threads at once."""

import gc
import io
import logging
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier, Event

import matplotlib
import weasyprint
from pypdf import PdfReader

from tests.render import sample
from validator import render
from validator.render import charts


def process_state():
    root = logging.getLogger()
    return gc.isenabled(), gc.get_threshold(), sys.stdout, sys.stderr, root.level, list(root.handlers)


def test_two_threads_that_write_pdfs_never_change_the_collector_or_the_streams(monkeypatch):
    results, both_writing, during = sample.holding(sample.profit_chart(sample.SIX[:1])), Barrier(2), []
    write_pdf = weasyprint.Document.write_pdf

    def write_together(document, **options):
        both_writing.wait(timeout=120)
        during.append(process_state())
        return write_pdf(document, **options)

    monkeypatch.setattr(weasyprint.Document, "write_pdf", write_together)
    with matplotlib.rc_context({"path.simplify": False, "svg.hashsalt": "the host's"}), ThreadPoolExecutor(2) as pool:
        before, settings = process_state(), dict(matplotlib.rcParams.copy())
        written = list(pool.map(lambda _: render.documents(results, ["html", "pdf"])[0], range(2)))
        assert [*during, process_state()] == [before] * 3
        assert dict(matplotlib.rcParams.copy()) == settings
    assert written[0]["dossier.html"] == written[1]["dossier.html"]
    first, second = (
        [page.extract_text() for page in PdfReader(io.BytesIO(files["dossier.pdf"])).pages] for files in written
    )
    assert first == second


def test_a_thread_that_starts_drawing_second_and_ends_last_restores_the_hosts_matplotlib_settings():
    second_began, first_ended = Event(), Event()

    def draw_second():
        with charts.default_settings():
            second_began.set()
            first_ended.wait(timeout=60)

    with matplotlib.rc_context({"path.simplify": False}), ThreadPoolExecutor(1) as pool:
        with charts.default_settings():
            second = pool.submit(draw_second)
            second_began.wait(timeout=0.3)
        first_ended.set()
        second.result()
        assert matplotlib.rcParams["path.simplify"] is False
