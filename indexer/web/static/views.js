// Data in, elements out. Text only ever enters the page as text nodes, never as HTML.

import { address, toggled } from "./state.js";

export const count = (number) => number.toLocaleString("en");

export function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false) made.setAttribute(name, value);
  }
  made.append(...children);
  return made;
}

export const link = (changes, attributes, ...children) =>
  element("a", { href: address(changes), ...attributes }, ...children);

/** Parts alternate between plain and matched text. */
const marked = (parts) => parts.map((part, at) => (at % 2 ? element("mark", {}, part) : part));

export function hit({ id, title, highlight, keyphrases, topics }, chosen) {
  const terms = topics.length ? topics : keyphrases.map(({ key, phrase }) => ({ key, label: phrase }));
  const phrases = terms.map(({ key, label }) => {
    const attributes = { class: "phrase", "aria-current": chosen.includes(key) };
    return element("li", {}, link(toggled(key), attributes, label));
  });
  const similar = link({ q: "", like: id, facet: [] }, { class: "similar" }, "More like this");
  return element(
    "li",
    { class: "hit", "data-id": id },
    element("h3", { dir: "auto" }, ...(title ? marked(highlight.title) : [id])),
    phrases.length ? similar : "",
    element("p", { dir: "auto" }, ...marked(highlight.snippet)),
    element("ul", { "aria-label": "Topics" }, ...phrases),
  );
}

export function facet({ key, label, count: documents }, chosen) {
  const checked = chosen.includes(key);
  const box = element("input", { type: "checkbox", value: key, checked, "data-focus": key });
  const number = element("span", { class: "count" }, count(documents));
  return element("li", {}, element("label", {}, box, element("span", {}, label), number));
}

export function chip(label, changes) {
  const attributes = { class: "chip", "aria-label": `Remove ${label}` };
  return element("li", {}, link(changes, attributes, element("span", {}, label)));
}

export function pages(page, last) {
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

export const notice = (heading, text, ...actions) => [
  element("h3", {}, heading),
  element("p", { class: "quiet" }, text),
  ...actions,
];
