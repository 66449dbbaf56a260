"""Searching, filtering and paging in a browser."""

import re
from urllib.parse import urlencode

import httpx
import pytest
from playwright.sync_api import expect

from tests.search.browsing import hold_next_search, pick, serving, settled
from tests.search.indices import MARKUP

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def site(server_url, articles, hostile):
    with serving(server_url, articles, hostile) as address:
        yield address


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
    page.keyboard.press("/")
    # All at once, or the answer for a part of the text could be drawn between two keys.
    page.keyboard.insert_text("coral r")
    expect(page.get_by_role("listbox").get_by_role("option").first).to_contain_text("coral reef")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.get_by_role("listbox")).to_be_hidden()
    assert "coral" in settled(page, order="significance", facet="coral reef")[0]

    page.locator("#facet-text").focus()
    page.keyboard.insert_text("cli")
    expect(page.locator("#facets li").filter(has_not_text="cli")).to_have_count(0)
    expect(page.locator("#facets li").first).to_contain_text("climate")
    page.keyboard.press("Tab")
    key = page.locator(":focus").input_value()
    page.keyboard.press("Space")
    settled(page, order="significance", facet=["coral reef", key])
    expect(page.locator("#facets :focus")).to_have_value(key)


def test_a_ticked_topic_keeps_the_focus_through_a_slow_search(page):
    page.goto("/?q=coral")
    settled(page, q="coral")
    held = hold_next_search(page)
    box = page.locator("#facets input").nth(1)
    key = box.input_value()
    box.press("Space")
    expect(page.get_by_role("status")).to_have_text("Searching…")
    expect(page.locator("#facets input").first).to_be_hidden()
    page.evaluate("new Promise(requestAnimationFrame)")  # A hidden element loses the focus then.
    held().continue_()
    settled(page, q="coral", facet=key)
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
    page.get_by_role("heading", name="Topics", exact=True).click()
    expect(page.locator("#facets :checked")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_markup_shows_as_text(page, hostile):
    page.goto(f"/?{urlencode({'index': hostile, 'q': f'payload {MARKUP}'})}")
    page.locator(".phrase").first.click()
    expect(page.locator(".chip")).to_have_text(MARKUP)
    for part in (".hit h3", ".hit ul", "#facets"):
        expect(page.locator(part)).to_contain_text(MARKUP)
    expect(page.locator(".hit p")).to_contain_text("bold& payload")
    expect(page.locator("#query")).to_have_value(f"payload {MARKUP}")
    page.locator("#query").fill("< im")
    expect(page.get_by_role("listbox")).to_contain_text(MARKUP)
    expect(page.locator("b, img:not(h1 img)")).to_have_count(0)
    assert page.title() == f"payload {MARKUP} – {hostile}"
    page.goto(f"/?{urlencode({'index': hostile, 'doc': MARKUP})}")
    expect(page.locator("article h2")).to_contain_text(MARKUP)
    expect(page.locator("b, img:not(h1 img)")).to_have_count(0)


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
