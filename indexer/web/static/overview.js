// What a collection is about, shown while there is no query.

import { $, counted, element, link, number } from "./elements.js";
import { current, only } from "./state.js";

export function showOverview(overview) {
  const { topics = [], trend } = overview ?? {};
  const { facet } = current();
  $("overview").replaceChildren(
    topics.length ? section(facet.length ? "Related topics" : "Main topics", bars(topics, facet)) : "",
    trend?.values.length > 1 ? section(`Trend by ${trend.name}`, ...columns(trend)) : "",
  );
}

const section = (heading, ...content) => element("section", {}, element("h2", {}, heading), ...content);

/** The page's security policy allows no style attribute, so a length is set as a property. */
function sized(made, count, items) {
  made.style.setProperty("--share", count / Math.max(1, ...items.map((each) => each.count)));
  return made;
}

function bars(topics, chosen) {
  const items = topics.map(({ key, label, count }) => {
    const made = link({ facet: [...chosen, key], match: "all" }, { class: "row" }, ...counted(label, count));
    return sized(element("li", {}, made), count, topics);
  });
  return element("ul", { class: "bars" }, ...items);
}

function columns({ name, values }) {
  const items = values.map(({ value, count }) => {
    const label = `${value}: ${number(count)}`;
    const made = link(only(name, value), { "aria-label": label, title: label }, element("span", {}, value));
    return sized(element("li", {}, made), count, values);
  });
  const [first, last] = [values[0].value, values.at(-1).value];
  const most = number(Math.max(...values.map(({ count }) => count)));
  const period = first.length > 4 ? "month" : "year";
  return [
    element("ol", { class: "columns" }, ...items),
    element("p", { class: "quiet" }, `From ${first} to ${last}, with up to ${most} in a ${period}.`),
  ];
}
