"""The page as visitors meet it: documents, the overview, awkward texts and slow servers."""

import re
import socket
import threading
from contextlib import suppress
from urllib.parse import urlencode, urlsplit

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.search.browsing import click_and_check, hold_next_search, idle, pick, serving, settled

pytestmark = pytest.mark.slow
FIELDS = ("--filter-field", "desk", "--filter-field", "published", "--link-field", "url")
SCREENS = [
    "",
    "facet=power+grid",
    "q=energy&facet=power+grid&where=published%3D2022",
    "q=grid&doc=battery-storage-steadies-the-power-grid",
    "q=xylophone",
    "doc=missing",
]


@pytest.fixture(scope="module")
def site(server_url, library, articles):
    with serving(server_url, library, articles, *FIELDS) as address:
        yield address


def visit(page, **state):
    page.goto(f"/?{urlencode(state, doseq=True)}")
    return settled(page, **state)


def test_a_hit_opens_on_a_page_of_its_own(page):
    [id] = visit(page, q="beavers")
    page.locator(".hit h3 a").click()
    settled(page, q="beavers", doc=id)
    page.reload()
    expect(page.locator(".text mark").first).to_have_text(re.compile("beaver", re.I))
    expect(page.get_by_role("link", name="Open the original")).to_have_attribute(
        "href", re.compile("^https://example.org/")
    )
    expect(page.locator("body")).not_to_contain_text("90210")
    page.get_by_role("link", name="Back to the results").click()
    assert settled(page, q="beavers") == [id]

    visit(page, doc="how-neural-networks-learn")
    other = page.locator("#similar a").first
    title = other.inner_text()
    other.click()
    expect(page.locator("article h2")).to_have_text(title)
    topic = page.locator("article .phrase").first
    label = topic.inner_text()
    topic.click()
    expect(page.locator(".chip")).to_have_text(label)


def test_the_overview_leads_to_related_topics_and_a_trend(page):
    page.goto("/")
    expect(page.get_by_role("heading", name="Main topics")).to_be_visible()
    click_and_check(page, page.locator(".bars a").first)
    expect(page.get_by_role("heading", name="Related topics")).to_be_visible()
    year, count = page.locator(".columns a").first.get_attribute("title").split(": ")
    page.locator(".columns a").first.click()
    expect(page.get_by_role("status")).to_have_text(re.compile(f"^{count} results?$"))
    expect(page.locator(".chip").last).to_have_text(f"published: {year}")
    click_and_check(page, page.locator(".bars a").first)
    click_and_check(page, page.locator("[data-field=desk] a").first)
    visit(page, q="energy")
    expect(page.locator("#overview section")).to_have_count(0)


@pytest.mark.parametrize("match", ["all", "any"])
def test_a_suggestion_gives_as_many_as_it_showed_within_the_filters(page, match):
    page.goto(f"/?q=data&match={match}&facet=machine+learning&where=desk%3Dscience")
    expect(page.locator(".chip")).to_have_count(2)
    page.locator("#query").fill("neur")
    click_and_check(page, page.get_by_role("listbox").get_by_role("option").first)
    expect(page.locator(".chip")).to_have_text(
        ["machine learning", "neural network", "desk: science"]
    )


def test_under_any_a_count_is_what_the_click_gives(page):
    visit(page, match="any", facet="machine learning")
    for place in (0, 3):
        pick(page, place)


@pytest.mark.parametrize("query", ["cafe", "café", "cafe\u0301", "CAFÉS"])
def test_accents_make_no_difference(page, query):
    assert sorted(visit(page, q=query)) == ["composed", "decomposed", "unaccented"]
    expect(page.locator(".hit mark")).to_have_count(3)


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("IT", "department"),
        ("it", "department"),
        ("to be or not to be", "play"),
        ("The Will", "legacy"),
    ],
)
def test_stop_words_can_be_searched_for(page, query, found):
    assert visit(page, q=query) == [found]
    expect(page.locator(".hit mark")).to_have_count(1)


def test_a_document_without_a_title_shows_its_opening_words(page):
    visit(page, q="otters")
    expect(page.locator(".hit h3")).to_have_text(re.compile(r"^Otters hold hands .* …$"))
    page.locator(".hit h3 a").click()
    expect(page.locator(".text")).to_contain_text("from the raft at night")


def test_every_hit_has_a_plain_snippet_beside_a_huge_one(page):
    assert sorted(visit(page, q="walrus")) == ["long", "page"]
    expect(page.locator("[data-id=page] p")).to_have_text("The walrus eats clams & snails.")
    expect(page.locator("[data-id=long] p")).to_have_text(re.compile(r"^… .*At last a walrus"))
    expect(page.get_by_role("link", name="Open the original")).to_have_count(0)


@pytest.fixture
def stalling(server_url):
    """A relay to the test's server, and an event that makes it swallow all further requests."""
    target, stalled = urlsplit(server_url), threading.Event()

    def pump(source, sink):
        with suppress(OSError), source:
            while data := source.recv(65536):
                if not stalled.is_set():
                    sink.sendall(data)

    def accept():
        with suppress(OSError):
            while near := listener.accept()[0]:
                far = socket.create_connection((target.hostname, target.port))
                for ends in ((near, far), (far, near)):
                    threading.Thread(target=pump, args=ends, daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=accept, daemon=True).start()
        address = f"127.0.0.1:{listener.getsockname()[1]}"
        yield server_url.replace(f"{target.hostname}:{target.port}", address), stalled


def test_a_server_that_hangs_shows_waiting_and_then_an_error(page, site, library, stalling):
    url, stalled = stalling
    with serving(url, library, timeout=0.2) as impatient:
        stalled.set()
        assert visit(page, q="coral")
        # The request is held and then passed on, so each state lasts until it has been seen.
        held = hold_next_search(page)
        page.locator("#query").fill("beavers")
        page.keyboard.press("Enter")
        expect(page.get_by_role("status")).to_have_text("Searching…")
        expect(page.locator(".hit")).to_have_count(0)
        route = held()
        route.fulfill(response=route.fetch(url=route.request.url.replace(site, impatient)))
        expect(page.get_by_role("alert")).to_contain_text("search server is not available")


def test_a_service_that_hangs_shows_an_error(browser, server_url, library):
    with serving(server_url, library, timeout=0.2) as site, browser.new_page() as page:
        page.route("**/search?*", lambda route: None)
        page.goto(f"{site}/?q=coral")
        expect(page.get_by_role("alert")).to_contain_text("did not answer in time")


@pytest.mark.parametrize("link", [".hit h3 a", ".hit .phrase", "#pages a[rel=next]"])
def test_back_returns_to_the_same_place(page, link):
    visit(page, q="energy")
    page.locator(link).last.scroll_into_view_if_needed()
    place = page.evaluate("scrollY")
    page.locator(link).last.click()
    idle(page)
    assert page.evaluate("scrollY") == 0
    page.go_back()
    settled(page, q="energy")
    assert page.evaluate("scrollY") == place > 300


def test_the_query_stays_when_the_index_changes(page, articles):
    visit(page, q="coral", where="desk=world")
    page.get_by_label("Index").select_option(articles)
    assert settled(page, index=articles, q="coral")


@pytest.mark.parametrize(
    "mangled", ["page=abc", "page=0", "page=-2", "page=1.5", "match=x&order=y"]
)
def test_a_mangled_address_counts_as_the_default(page, mangled):
    page.goto(f"/?q=energy&{mangled}")
    assert len(settled(page, q="energy")) == 10


def open_screen(page, screen):
    page.goto(f"/?{screen}")
    idle(page)
    page.evaluate("document.getElementById('sidebar').open = true")


@pytest.mark.parametrize("screen", SCREENS)
def test_on_a_phone_every_target_has_44_pixels(page, screen):
    page.set_viewport_size({"width": 360, "height": 740})
    open_screen(page, screen)
    small = page.locator("a, button, select, summary, label, [type=search]").evaluate_all(
        """all => all.filter(each => {
            const { width, height } = each.getBoundingClientRect();
            return width && (width < 44 || height < 44);
        }).map(each => each.outerHTML)"""
    )
    assert small == [] and page.evaluate("document.documentElement.scrollWidth") <= 360


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("width", [1280, 360])
def test_axe_finds_no_fault_on_any_screen(page, scheme, width):
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 800})
    for screen in SCREENS:
        open_screen(page, screen)
        if not screen:
            page.locator("#query").fill("po")
            expect(page.get_by_role("listbox")).to_be_visible()
        found = Axe().run(page)
        assert not found.violations_count, (screen, found.generate_report())
