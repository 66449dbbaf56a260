// The search box's suggestions: the ARIA combobox pattern, with focus kept in the box.

import { afterTyping, channel, superseded } from "./api.js";
import { counted, element } from "./elements.js";

/** `request(typed)` gives the API's route and parameters, and `choose` gets the picked topic's key. */
export function suggest(input, list, request, choose) {
  const get = channel();
  let offered = [];
  let active = -1;

  function show(facets) {
    offered = facets;
    list.replaceChildren(...facets.map(option));
    list.hidden = !facets.length;
    input.setAttribute("aria-expanded", !list.hidden);
    activate(-1);
  }

  function option({ key, label, count }, at) {
    const made = element("li", { id: `suggestion-${at}`, role: "option" }, ...counted(label, count));
    made.addEventListener("click", () => choose(key));
    return made;
  }

  function activate(at) {
    active = at;
    [...list.children].forEach((each, place) => each.setAttribute("aria-selected", place === at));
    input.setAttribute("aria-activedescendant", list.children[at]?.id ?? "");
  }

  const cancel = afterTyping(input, async () => {
    if (!input.value.trim()) return close();
    try {
      show(await get(...request(input.value)));
    } catch (error) {
      if (!superseded(error)) show([]); // The search itself will say what is wrong.
    }
  });

  function close() {
    cancel();
    get.abort();
    show([]);
  }

  input.addEventListener("keydown", (event) => {
    if (list.hidden || event.isComposing) return;
    const stops = offered.length + 1; // The typed text is a stop too.
    if (event.key === "ArrowDown") activate(((active + 2) % stops) - 1);
    else if (event.key === "ArrowUp") activate(((active + stops) % stops) - 1);
    else if (event.key === "Enter" && active >= 0) choose(offered[active].key);
    else if (event.key === "Escape") close();
    else return;
    event.preventDefault();
  });
  input.addEventListener("blur", close);
  list.addEventListener("mousedown", (event) => event.preventDefault()); // Or blur would close it.
  return close;
}
