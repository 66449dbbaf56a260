// The list of hits, with its filters and pages.

import { $, element, link, marked, notice, number } from "./elements.js";
import { NO_FILTERS, current, toggled } from "./state.js";

export function showResults(results) {
  const { total, hits, filters, like, truncated } = results;
  const state = current();
  const found = `${number(total)} ${total === 1 ? "result" : "results"}`;
  $("status").textContent = found + (truncated ? " for the start of this long query" : "");
  const without = (filter) => ({ where: state.where.filter((each) => each !== filter) });
  $("chips").replaceChildren(
    ...(like === null ? [] : [chip(`Like: ${like}`, { like: "" })]),
    ...filters.map(({ key, label }) => chip(label, toggled(key))),
    ...state.where.map((filter) => chip(filter.replace("=", ": "), without(filter))),
  );
  $("match").hidden = !filters.length;
  $("notice").replaceChildren(...(hits.length ? [] : nothingFound(total, state)));
  $("hits").replaceChildren(...hits.map(listed));
  $("pages").replaceChildren(...pages(Number(state.page), results.pages));
}

function nothingFound(total, { q, like, facet, where }) {
  if (total) return notice("No such page", "The results end before it.");
  if (facet.length || where.length) {
    const clear = link({ facet: [], where: [] }, { class: "primary" }, "Remove the filters");
    return notice("No results", "Nothing matches with these filters.", clear);
  }
  if (like) return notice("No results", "No other document shares its keyphrases.");
  if (q) return notice("No results", "Check the spelling, or try other words.");
  return notice("No documents yet", "Add some with indexer ingest.");
}

function listed(hit) {
  const { facet } = current();
  const similar = link({ ...NO_FILTERS, q: "", like: hit.id }, { class: "similar" }, "More like this");
  return element(
    "li",
    { class: "hit", "data-id": hit.id },
    element("h3", { dir: "auto" }, opener(hit)),
    hit.keyphrases.length ? similar : "",
    element("p", { dir: "auto" }, ...marked(hit.highlight.snippet)),
    details(hit),
    topics(hit, (key) => [toggled(key), { "aria-current": facet.includes(key) }]),
  );
}

export const title = ({ title, highlight }) => (title ? marked(highlight.title) : ["Untitled"]);

/** The link to a document's own page, which keeps the search to come back to. */
export const opener = (hit) =>
  link({ doc: hit.id, page: current().page }, {}, element("span", {}, ...title(hit)));

/** `target(key)` gives the changes that a topic's link makes, and its further attributes. */
export function topics({ topics, keyphrases }, target) {
  const terms = topics.length ? topics : keyphrases.map(({ key, phrase }) => ({ key, label: phrase }));
  const items = terms.map(({ key, label }) => {
    const [changes, attributes] = target(key);
    return element("li", {}, link(changes, { class: "phrase", ...attributes }, label));
  });
  return element("ul", { class: "phrases", "aria-label": "Topics" }, ...items);
}

/** A document's values in the owner's fields, and the link to its original. */
export function details({ fields, link: original }) {
  const day = (value) => value.replace(/^(\d{4}-\d\d-\d\d)T.*/, "$1");
  const values = Object.entries(fields).map(([name, each]) =>
    element("span", {}, `${name}: ${each.map(day).join(", ")}`),
  );
  const outside = original && element("a", { href: original, rel: "noreferrer" }, "Open the original");
  return element("div", { class: "details quiet" }, ...values, ...(outside ? [outside] : []));
}

function chip(label, changes) {
  const attributes = { class: "chip", "aria-label": `Remove ${label}` };
  return element("li", {}, link(changes, attributes, element("span", {}, label)));
}

function pages(page, last) {
  if (last < 2) return [];
  const to = (number, text, attributes) => link({ page: String(number) }, attributes, text);
  const first = Math.max(1, Math.min(page - 2, last - 4));
  const near = Array.from({ length: Math.min(5, last) }, (_, step) => first + step);
  return [
    page > 1 ? to(Math.min(page - 1, last), "Previous", { rel: "prev" }) : "",
    ...near.map((number) => to(number, number, { "aria-current": number === page && "page" })),
    page < last ? to(page + 1, "Next", { rel: "next" }) : "",
  ];
}
