// Every control changes the URL, and the page is drawn from the URL, so Back and reload just work.

import { afterTyping, channel, superseded } from "./api.js";
import { $, element, notice } from "./elements.js";
import { showOverview } from "./overview.js";
import { showDocument } from "./reader.js";
import { showResults } from "./results.js";
import { showFacets, showFields } from "./sidebar.js";
import { NO_FILTERS, address, current, parameters, toggled } from "./state.js";
import { suggest } from "./suggest.js";

const [getResults, getOverview, getFacets] = [channel(), channel(), channel()];
const phone = matchMedia("(max-width: 760px)");
const WAIT_SHOWN_AFTER = 500;
let indices = [];
let waiting;

const indexName = () => current().index || indices[0];
const route = (name) => `indices/${encodeURIComponent(indexName())}/${name}`;
const asked = (more) => parameters({ ...current(), index: "", doc: "", ...more });
const rememberPlace = () => history.replaceState({ scrollY }, "");

function go(url) {
  rememberPlace();
  if (new URL(url, location).href !== location.href) history.pushState(null, "", url);
  return load();
}

async function load() {
  const state = current();
  showControls(state);
  setBusy(true);
  try {
    if (!indices.length) indices = await getResults("indices");
    showIndex(state);
    await (state.doc ? loadDocument(state) : loadSearch(state));
  } catch (error) {
    if (superseded(error)) return;
    showError(error);
  }
  setBusy(false);
}

async function loadSearch(state) {
  const isBrowsing = !state.q && !state.like && state.page === "1";
  const [results, overview] = await Promise.all([
    getResults(route("search"), asked()),
    isBrowsing ? getOverview(route("overview"), asked({ facet_size: 12 })) : null,
  ]);
  // A typed phrase stands for its key, which is what the checkboxes toggle.
  const facet = results.filters.map(({ key }) => key);
  history.replaceState(history.state, "", address({ facet, page: state.page }));
  document.body.dataset.view = "results";
  showOverview(overview);
  showResults(results);
  showFacets(results);
  showFields(results.fields);
}

async function loadDocument({ doc, q }) {
  const page = await getResults(route("document"), new URLSearchParams({ id: doc, q }));
  document.body.dataset.view = "document";
  document.title = [page.hit.title, indexName()].filter(Boolean).join(" – ");
  $("notice").replaceChildren();
  showDocument(page);
}

/** A quick answer replaces the old one with no flicker. A slow one must not leave it standing. */
function setBusy(isBusy) {
  clearTimeout(waiting);
  $("results").setAttribute("aria-busy", isBusy);
  if (isBusy) waiting = setTimeout(() => showOnly("waiting", "Searching…"), WAIT_SHOWN_AFTER);
}

function showOnly(view, status, ...content) {
  document.body.dataset.view = view;
  for (const id of ["chips", "overview", "hits", "pages", "document"]) $(id).replaceChildren();
  $("match").hidden = true;
  $("status").textContent = status;
  $("notice").replaceChildren(...content);
}

function showError({ message }) {
  const again = element("a", { href: location.href, class: "primary" }, "Try again");
  const start = element("a", { href: "?" }, "Start over");
  showOnly("error", "", ...notice("The search failed", message, again, start));
  for (const id of ["facets", "fields"]) $(id).replaceChildren();
}

function showControls({ q, order, match }) {
  closeSuggestions();
  cancelFacetSearch();
  getFacets.abort();
  getOverview.abort();
  $("query").value = q;
  $("facet-text").value = "";
  for (const radio of document.querySelectorAll("[type=radio]")) {
    radio.checked = radio.value === { order, match }[radio.name];
  }
}

function showIndex({ q, index }) {
  document.title = [q, indexName()].filter(Boolean).join(" – ");
  $("home").href = `?${parameters({ index })}`;
  $("name").textContent = indexName();
  $("index").hidden = indices.length < 2;
  $("index").replaceChildren(...indices.map((name) => new Option(name)));
  $("index").value = indexName();
}

const closeSuggestions = suggest(
  $("query"),
  $("suggestions"),
  (q) => [route("suggest"), asked({ q, like: "", order: "count", page: "1" })],
  (key) => go(address({ q: "", like: "", facet: [...new Set([...current().facet, key])] })),
);
const cancelFacetSearch = afterTyping($("facet-text"), async () => {
  try {
    showFacets(await getFacets(route("search"), asked({ facet_text: $("facet-text").value, size: 0 })));
  } catch (error) {
    if (!superseded(error)) showError(error);
  }
});

$("search").addEventListener("submit", (event) => {
  event.preventDefault();
  go(address({ q: $("query").value.trim(), like: "" }));
});
$("facets").addEventListener("change", ({ target }) => go(address(toggled(target.value))));
// Another index has other topics and fields, so only the query carries over.
$("index").addEventListener("change", ({ target }) =>
  go(address({ ...NO_FILTERS, index: target.value, q: $("query").value.trim() })),
);
for (const name of ["order", "match"]) {
  $(name).addEventListener("change", ({ target }) => go(address({ [name]: target.value })));
}

document.addEventListener("click", async (event) => {
  const link = event.target.closest("a");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  if (link.rel === "noreferrer") return rememberPlace(); // It leads to another site.
  event.preventDefault();
  if (link !== $("skip")) await go(link.href);
  // The link is gone once the page is redrawn, so the keyboard carries on from the results.
  $("results").focus({ preventScroll: true });
  scrollTo(0, 0);
});
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("[type=search]")) return;
  event.preventDefault();
  $("query").select();
});

/** The browser would restore the place before the results are there to scroll through. */
async function loadAndReturn() {
  const place = history.state?.scrollY ?? 0;
  await load();
  scrollTo(0, place);
}
history.scrollRestoration = "manual";
addEventListener("scrollend", () => $("results").ariaBusy === "true" || rememberPlace());
addEventListener("popstate", loadAndReturn);

const fitSidebar = () => ($("sidebar").open = !phone.matches);
phone.addEventListener("change", fitSidebar);
fitSidebar();
loadAndReturn();
