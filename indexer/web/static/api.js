/** A getter of JSON whose every call aborts the one before, so a slow answer never wins. */
export function channel() {
  let controller;
  async function get(path, parameters = "") {
    get.abort();
    const { signal } = (controller = new AbortController());
    let response;
    try {
      response = await fetch(`api/${path}?${parameters}`, { signal });
    } catch {
      signal.throwIfAborted();
      throw new Error("The search service cannot be reached.");
    }
    const body = await response.json().catch(() => null);
    signal.throwIfAborted();
    if (response.ok && body) return body;
    throw new Error(body?.detail ?? `The search service answered with status ${response.status}.`);
  }
  get.abort = () => controller?.abort();
  return get;
}

export const superseded = (error) => error.name === "AbortError";

/** Call `action` once typing in `input` has paused. Returns a function that calls it off. */
export function afterTyping(input, action) {
  let timer;
  const cancel = () => clearTimeout(timer);
  input.addEventListener("input", () => {
    cancel();
    timer = setTimeout(action, 120);
  });
  return cancel;
}
