// The whole search lives in the URL, under the API's own parameter names.

const DEFAULTS = { index: "", q: "", like: "", match: "all", order: "count", page: "1", doc: "" };
const LISTS = ["facet", "where"];
// Anything else in a hand-edited address counts as the default.
const VALID = { match: /^(all|any)$/, order: /^(count|significance)$/, page: /^[1-9]\d{0,8}$/ };

export function current() {
  const given = new URLSearchParams(location.search);
  const state = { ...DEFAULTS };
  for (const name of Object.keys(DEFAULTS)) {
    if (given.has(name) && (VALID[name]?.test(given.get(name)) ?? true)) state[name] = given.get(name);
  }
  for (const name of LISTS) state[name] = [...new Set(given.getAll(name))];
  return state;
}

export function parameters(state) {
  const chosen = new URLSearchParams();
  for (const [name, value] of Object.entries(state)) {
    if (value !== DEFAULTS[name]) [value].flat().forEach((each) => chosen.append(name, each));
  }
  return chosen;
}

/** The address of the current search with `changes`: its first page, unless they say otherwise. */
export function address(changes) {
  return `?${parameters({ ...current(), page: "1", doc: "", ...changes })}`;
}

export const NO_FILTERS = { facet: [], where: [], like: "" };

export function toggled(key) {
  const { facet } = current();
  return { facet: facet.includes(key) ? facet.filter((each) => each !== key) : [...facet, key] };
}

/** The changes that leave `value` as a field's only filter, or none if it is null. */
export function only(field, value) {
  const others = current().where.filter((each) => !each.startsWith(`${field}=`));
  return { where: value === null ? others : [...others, `${field}=${value}`] };
}
