"""`indexer serve` as a process, and its page in headless Chromium."""

import re
import subprocess
from contextlib import contextmanager
from urllib.parse import urlencode

from playwright.sync_api import expect

from tests.processes import start_cli

expect.set_options(timeout=20_000)


@contextmanager
def serving(server_url, *arguments, timeout=60):
    """The timeout is long, so that a busy machine is not taken for a server that hangs."""
    arguments += ("--port", 0, "--timeout", timeout)
    env = {"INDEXER_URL": server_url}
    with start_cli("serve", *arguments, env=env, stderr=subprocess.PIPE) as process:
        try:
            yield re.search(r"http://127\.0\.0\.1:\d+", process.stderr.readline())[0]
        finally:
            process.terminate()


def idle(page):
    expect(page.locator("main")).to_have_attribute("aria-busy", "false")


def settled(page, /, **state):
    """Wait for the page to show the search that `state` describes, and return its hits' ids."""
    expect(page).to_have_url(re.compile(re.escape(f"?{urlencode(state, doseq=True)}") + "$"))
    idle(page)
    return page.locator(".hit").evaluate_all("hits => hits.map(hit => hit.dataset.id)")


def hold_next_search(page):
    """Returns a function that waits for that request and gives its route, still unanswered."""
    held = []
    page.route("**/search?*", lambda route: held.append(route), times=1)

    def route():
        while not held:
            page.wait_for_timeout(10)
        return held[0]

    return route


def click_and_check(page, counted):
    """Click something that shows a count, and check that the count comes true."""
    count = counted.locator(".count").inner_text()
    counted.click()
    idle(page)  # The old total may be the same number.
    expect(page.get_by_role("status")).to_have_text(re.compile(f"^{count} results?$"))


def pick(page, at):
    """Tick a facet. Returns its key, having checked that its count came true."""
    row = page.locator("#facets label:not(:has(:checked))").nth(at)
    key = row.locator("input").input_value()
    click_and_check(page, row)
    return key
