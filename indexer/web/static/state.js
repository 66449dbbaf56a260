// The whole search lives in the URL, under the API's own parameter names.

const DEFAULTS = { index: "", q: "", like: "", match: "all", order: "count", page: "1" };

export function current() {
  const given = new URLSearchParams(location.search);
  const entries = Object.entries(DEFAULTS).map(([name, value]) => [name, given.get(name) ?? value]);
  return { ...Object.fromEntries(entries), facet: [...new Set(given.getAll("facet"))] };
}

export function parameters(state) {
  const chosen = new URLSearchParams();
  for (const [name, value] of Object.entries(state)) {
    if (value !== DEFAULTS[name]) [value].flat().forEach((each) => chosen.append(name, each));
  }
  return chosen;
}

/** The address of the current search with `changes`, from its first page unless they name one. */
export function address(changes) {
  return `?${parameters({ ...current(), page: "1", ...changes })}`;
}

export function toggled(key) {
  const { facet } = current();
  return { facet: facet.includes(key) ? facet.filter((each) => each !== key) : [...facet, key] };
}
