// The topics and the owner's fields. The count beside each is what a click on it gives.

import { $, counted, element, link } from "./elements.js";
import { current, only } from "./state.js";

export function showFacets({ facets, widened }) {
  const focused = $("facets").querySelector(":focus")?.value;
  const { facet: chosen } = current();
  const rows = facets.map(({ key, label, count }) => {
    const box = element("input", { type: "checkbox", value: key, checked: chosen.includes(key) });
    const shown = Object.hasOwn(widened, key) ? widened[key] : count;
    return element("li", {}, element("label", { class: "row" }, box, ...counted(label, shown)));
  });
  $("facets").replaceChildren(...rows);
  $("no-facets").hidden = facets.length > 0;
  if (focused === undefined) return;
  const boxes = [...$("facets").querySelectorAll("input")];
  (boxes.find((box) => box.value === focused) ?? boxes[0])?.focus({ preventScroll: true });
}

export function showFields(fields) {
  $("fields").replaceChildren(...fields.filter(({ values }) => values.length).map(field));
}

function field({ name, kind, values }) {
  const rows = values.map(({ value, count, chosen }) => {
    const isMonth = kind === "date" && /^\d{4}-\d\d$/.test(value);
    const attributes = { class: isMonth ? "row month" : "row", "aria-current": chosen };
    return element("li", {}, link(only(name, chosen ? null : value), attributes, ...counted(value, count)));
  });
  return element("section", { "data-field": name }, element("h2", {}, name), element("ul", {}, ...rows));
}
