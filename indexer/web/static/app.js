// Every control changes the URL, and the page is drawn from the URL, so Back and reload just work.

import { afterTyping, channel, superseded } from "./api.js";
import { address, current, parameters, toggled } from "./state.js";
import { suggest } from "./suggest.js";
import * as views from "./views.js";

const $ = (id) => document.getElementById(id);
const getResults = channel();
const getFacets = channel();
const phone = matchMedia("(max-width: 760px)");
let indices = [];

const indexName = () => current().index || indices[0];
const route = (name) => `indices/${encodeURIComponent(indexName())}/${name}`;
const asked = (more) => parameters({ ...current(), index: "", ...more });

function go(url) {
  if (new URL(url, location).href !== location.href) history.pushState(null, "", url);
  return load();
}

async function load() {
  const state = current();
  showControls(state);
  $("results").setAttribute("aria-busy", true);
  try {
    if (!indices.length) indices = await getResults("indices");
    showIndex(state);
    showResults(await getResults(route("search"), asked()), state);
  } catch (error) {
    if (superseded(error)) return;
    showError(error);
  }
  $("results").setAttribute("aria-busy", false);
}

function showControls({ q, order, match }) {
  closeSuggestions();
  cancelFacetSearch();
  getFacets.abort();
  $("query").value = q;
  $("facet-text").value = "";
  for (const radio of document.querySelectorAll("[type=radio]")) {
    radio.checked = radio.value === { order, match }[radio.name];
  }
}

function showIndex({ q }) {
  document.title = [q, indexName()].filter(Boolean).join(" – ");
  $("home").href = `?${parameters({ index: current().index })}`;
  $("name").textContent = indexName();
  $("index").hidden = indices.length < 2;
  $("index").replaceChildren(...indices.map((name) => new Option(name)));
  $("index").value = indexName();
}

function showResults(results, state) {
  const { total, hits, filters, like } = results;
  const chosen = filters.map(({ key }) => key);
  // A typed phrase stands for its key, which is what the checkboxes toggle.
  history.replaceState(null, "", address({ facet: chosen, page: state.page }));
  const found = `${views.count(total)} ${total === 1 ? "result" : "results"}`;
  $("status").textContent = found + (results.truncated ? " for the start of this long query" : "");
  $("chips").replaceChildren(
    ...(like === null ? [] : [views.chip(`Like: ${like}`, { like: "" })]),
    ...filters.map(({ key, label }) => views.chip(label, toggled(key))),
  );
  $("match").hidden = !filters.length;
  $("notice").replaceChildren(...(hits.length ? [] : nothingFound(results, state)));
  $("hits").replaceChildren(...hits.map((hit) => views.hit(hit, chosen)));
  $("pages").replaceChildren(...views.pages(Number(state.page), results.pages));
  showFacets(results.facets);
}

function nothingFound({ total, filters }, { q, like }) {
  if (total) return views.notice("No such page", "The results end before it.");
  if (filters.length) {
    const clear = views.link({ facet: [] }, { class: "primary" }, "Remove the filters");
    return views.notice("No results", "Nothing matches with these filters.", clear);
  }
  if (like) return views.notice("No results", "No other document shares its keyphrases.");
  if (q) return views.notice("No results", "Check the spelling, or try other words.");
  return views.notice("No documents yet", "Add some with indexer ingest.");
}

function showFacets(facets) {
  const focused = document.activeElement.dataset.focus;
  const { facet: chosen } = current();
  $("facets").replaceChildren(...facets.map((facet) => views.facet(facet, chosen)));
  $("no-facets").hidden = facets.length > 0;
  if (focused === undefined) return;
  const boxes = [...$("facets").querySelectorAll("input")];
  (boxes.find((box) => box.value === focused) ?? boxes[0])?.focus({ preventScroll: true });
}

function showError({ message }) {
  for (const id of ["status", "chips", "hits", "pages", "facets"]) $(id).replaceChildren();
  $("match").hidden = true;
  const again = views.element("a", { href: location.href, class: "primary" }, "Try again");
  const start = views.element("a", { href: "?" }, "Start over");
  $("notice").replaceChildren(...views.notice("The search failed", message, again, start));
}

const search = (q) => go(address({ q: q.trim(), like: "" }));
const closeSuggestions = suggest($("query"), $("suggestions"), () => route("suggest"), search);
const cancelFacetSearch = afterTyping($("facet-text"), async () => {
  try {
    showFacets(await getFacets(route("facets"), asked({ facet_text: $("facet-text").value })));
  } catch (error) {
    if (!superseded(error)) showError(error);
  }
});

$("search").addEventListener("submit", (event) => {
  event.preventDefault();
  search($("query").value);
});
$("facets").addEventListener("change", ({ target }) => go(address(toggled(target.value))));
$("index").addEventListener("change", ({ target }) => go(`?${parameters({ index: target.value })}`));
for (const name of ["order", "match"]) {
  $(name).addEventListener("change", ({ target }) => go(address({ [name]: target.value })));
}

document.addEventListener("click", async (event) => {
  const link = event.target.closest("a");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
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

const fitSidebar = () => ($("sidebar").open = !phone.matches);
phone.addEventListener("change", fitSidebar);
addEventListener("popstate", load);
fitSidebar();
load();
