"""`indexer serve` as a process, and its page in headless Chromium."""

import re
import shutil
import subprocess
from urllib.parse import urlencode

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.processes import start_cli
from tests.search.indices import MARKUP

pytestmark = pytest.mark.slow
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def site(server_url, articles, hostile):
    arguments = ("serve", articles, hostile, "--port", 0)
    with start_cli(*arguments, env={"INDEXER_URL": server_url}, stderr=subprocess.PIPE) as process:
        try:
            yield re.search(r"http://127\.0\.0\.1:\d+", process.stderr.readline())[0]
        finally:
            process.terminate()


@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    if not (path := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser, site):
    faults = []
    with browser.new_context(base_url=site) as context:
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda sent: sent.url.startswith(site) or faults.append(sent.url))
        yield page
    assert not faults


def settled(page, /, **state):
    """Wait for the page to show the search that `state` describes, and return its hits' ids."""
    expect(page).to_have_url(re.compile(re.escape(f"?{urlencode(state, doseq=True)}") + "$"))
    expect(page.locator("main")).to_have_attribute("aria-busy", "false")
    return page.locator(".hit").evaluate_all("hits => hits.map(hit => hit.dataset.id)")


def pick(page, at):
    """Tick a facet. Returns its key, having checked that its count came true."""
    row = page.locator("#facets label:not(:has(:checked))").nth(at)
    key, count = row.locator("input").input_value(), row.locator(".count").inner_text()
    row.click()
    expect(page.get_by_role("status")).to_have_text(re.compile(f"^{count} results?$"))
    return key


def test_search_two_facets_remove_one_page_and_go_back(page):
    q = "machine learning and search"
    page.goto("/")
    page.get_by_role("combobox", name="Search").fill(q)
    page.get_by_role("button", name="Search").click()
    unfiltered = settled(page, q=q)
    expect(page.locator(".hit mark").first).to_have_text(re.compile("machine|learn|search", re.I))

    first = pick(page, 0)
    second = pick(page, 0)
    both = settled(page, q=q, facet=[first, second])
    expect(page.locator(".chip")).to_have_count(2)

    page.locator(".chip").nth(1).click()
    page_one = settled(page, q=q, facet=first)
    page.get_by_role("link", name="Next").click()
    page_two = settled(page, q=q, page=2, facet=first)
    assert page_two
    assert not set(page_one) & set(page_two)

    page.reload()
    assert settled(page, q=q, page=2, facet=first) == page_two
    page.go_back()
    assert settled(page, q=q, facet=first) == page_one
    page.go_back()
    assert settled(page, q=q, facet=[first, second]) == both
    expect(page.locator("#facets :checked")).to_have_count(2)
    page.go_back()
    page.go_back()
    assert settled(page, q=q) == unfiltered


def test_the_keyboard_is_enough(page):
    page.goto("/?order=significance")
    settled(page, order="significance")
    page.keyboard.type("/coral r")
    expect(page.get_by_role("listbox").get_by_role("option").first).to_contain_text("coral reef")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.get_by_role("listbox")).to_be_hidden()
    q = page.locator("#query").input_value()
    assert "coral" in settled(page, q=q, order="significance")[0]

    page.locator("#facet-text").focus()
    page.keyboard.type("fis")
    expect(page.locator("#facets li").first).to_contain_text("fish")
    page.keyboard.press("Tab")
    key = page.locator(":focus").input_value()
    page.keyboard.press("Space")
    settled(page, q=q, order="significance", facet=key)
    expect(page.locator("#facets :focus")).to_have_value(key)


def test_a_hits_topics_and_its_like_on_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto("/?q=coral")
    best = settled(page, q="coral")[0]
    expect(page.locator("#facets")).to_be_hidden()
    page.get_by_role("link", name="More like this").first.click()
    assert best not in settled(page, like=best)
    label = page.locator(".phrase").first.inner_text()
    page.locator(".phrase").first.click()
    expect(page.locator(".chip").last).to_have_text(re.compile(label[:4], re.I))
    page.get_by_role("heading", name="Topics").click()
    expect(page.locator("#facets :checked")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_markup_shows_as_text(page, hostile):
    page.goto(f"/?{urlencode({'index': hostile, 'q': f'payload {MARKUP}'})}")
    page.locator(".phrase").first.click()
    expect(page.locator(".chip")).to_have_text(MARKUP)
    for part in (".hit h3", ".hit p", ".hit ul", "#facets"):
        expect(page.locator(part)).to_contain_text(MARKUP)
    expect(page.locator("#query")).to_have_value(f"payload {MARKUP}")
    page.locator("#query").fill("< im")
    expect(page.get_by_role("listbox")).to_contain_text(MARKUP)
    expect(page.locator("b, img:not(h1 img)")).to_have_count(0)
    assert page.title() == f"payload {MARKUP} – {hostile}"


def test_empty_and_error_states(page):
    alert = page.get_by_role("alert")
    page.goto("/?q=xylophone")
    expect(alert).to_contain_text("Check the spelling")
    page.goto("/?q=coral&facet=nuclear+power")
    alert.get_by_role("link", name="Remove the filters").click()
    assert settled(page, q="coral")
    page.goto("/?page=5000")
    expect(alert).to_contain_text("first 10,000 results")

    page.route("**/search?*", lambda route: route.abort())
    page.goto("/?q=coral")
    expect(alert).to_contain_text("cannot be reached")
    page.unroute("**/search?*")
    alert.get_by_role("link", name="Try again").click()
    assert settled(page, q="coral")
    expect(alert).to_be_hidden()


def test_a_query_of_ten_thousand_words(page):
    page.goto("/")
    page.locator("#query").fill(" ".join(["coral", *(f"word{n}" for n in range(10_000))]))
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_contain_text("for the start of this long query")
    expect(page.locator(".hit").first).to_contain_text(re.compile("coral", re.I))


def test_another_sites_name_cannot_reach_loopback(site):
    with httpx.Client(base_url=site, trust_env=False, timeout=30) as http:
        assert http.get("/health").json() == {"status": "ok"}
        assert http.get("/api/indices", headers={"host": "localhost"}).status_code == 200
        assert http.get("/api/indices", headers={"host": "example.com"}).status_code == 400
