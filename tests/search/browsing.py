"""`indexer serve` as a process, and its page in headless Chromium."""

import re
import subprocess
from contextlib import contextmanager
from urllib.parse import urlencode

from playwright.sync_api import expect

from tests.processes import start_cli

expect.set_options(timeout=20_000)


@contextmanager
def serving(server_url, *arguments):
    env = {"INDEXER_URL": server_url}
    with start_cli("serve", *arguments, "--port", 0, env=env, stderr=subprocess.PIPE) as process:
        try:
            yield re.search(r"http://127\.0\.0\.1:\d+", process.stderr.readline())[0]
        finally:
            process.terminate()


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
