// The pieces that all views are made of. Text only ever enters the page as text nodes, never as HTML.

import { address } from "./state.js";

export const $ = (id) => document.getElementById(id);
export const number = (value) => value.toLocaleString("en");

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
export const marked = (parts) =>
  parts.map((part, at) => (at % 2 ? element("mark", {}, part) : part));

export const counted = (label, count) => [
  element("span", { dir: "auto" }, label),
  element("span", { class: "count" }, number(count)),
];

export const notice = (heading, text, ...actions) => [
  element("h2", {}, heading),
  element("p", { class: "quiet" }, text),
  ...actions,
];
