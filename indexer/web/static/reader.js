// One document, to be read.

import { $, element, link, marked } from "./elements.js";
import { details, opener, title, topics } from "./results.js";
import { NO_FILTERS, current } from "./state.js";

export function showDocument({ hit, paragraphs, truncated, similar }) {
  const text = paragraphs.map((parts) => element("p", { dir: "auto" }, ...marked(parts)));
  const rest = element("p", { class: "quiet" }, "The rest is too long to show.");
  const others = similar.map((each) => element("li", { dir: "auto" }, opener(each)));
  $("document").replaceChildren(
    link({ page: current().page }, { class: "back" }, "← Back to the results"),
    element(
      "article",
      {},
      element("h2", { dir: "auto" }, ...title(hit)),
      details(hit),
      topics(hit, (key) => [{ ...NO_FILTERS, q: "", facet: [key] }]),
      element("div", { class: "text" }, ...text, truncated ? rest : ""),
    ),
    others.length
      ? element("section", { id: "similar" }, element("h2", {}, "Similar documents"), element("ul", {}, ...others))
      : "",
  );
}
