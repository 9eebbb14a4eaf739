"""The HTML dossier in Chromium, on a desktop and on a phone."""

import shutil

import pytest

from tests.render import sample
from validator.render.html import HtmlDossier

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="there is no chromium on PATH")


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    path = tmp_path_factory.mktemp("browser") / "dossier.html"
    path.write_text(HtmlDossier(sample.results(), "en").screen(), encoding="utf-8")
    return path.as_uri()


@pytest.fixture(params=[1366, 375], ids=["desktop", "phone"])
def page(browser, address, request):
    """Every test also shows that the page logs nothing and fetches nothing."""
    page = browser.new_page(viewport={"width": request.param, "height": 740})
    logged, fetched = [], []
    page.on("console", lambda message: logged.append(message.text))
    page.on("request", lambda sent: fetched.append(sent.url))
    page.goto(address)
    yield page
    page.close()
    assert logged == []
    assert [url for url in fetched if not url.startswith("data:")] == [address]


def arrived_at(page):
    """The heading that a link led to, which must be in view."""
    heading = page.locator(":target > :is(h2, h3)").first
    assert 0 <= heading.bounding_box()["y"] < page.viewport_size["height"]
    return heading.text_content().strip()


def test_a_finding_leads_from_the_summary_to_the_register_and_on_to_its_evidence(page):
    page.locator("#summary").get_by_role("link", name="F1", exact=True).click()
    assert arrived_at(page).startswith("F1")
    evidence = page.locator(":target a[href^='#check']").first
    name = evidence.inner_text()
    evidence.click()
    assert arrived_at(page).startswith(name)


def test_the_contents_are_within_reach_from_the_end_of_the_dossier(page):
    page.locator("#manifest").scroll_into_view_if_needed()
    way_back = page.locator(".to-contents" if page.viewport_size["width"] < 1100 else "#contents")
    assert 0 <= way_back.bounding_box()["y"] < page.viewport_size["height"]
    page.locator("#contents").get_by_role("link", name="Findings register").click()
    assert "Findings register" in arrived_at(page)


def test_only_exhibits_scroll_sideways_and_the_keyboard_reaches_them(page):
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
    assert page.locator(".scroll").count() == page.locator(".scroll[tabindex='0']").count() > 0
