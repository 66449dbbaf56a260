// The service gives up on the search server after this long, so its own error usually comes first.
const TIMEOUT_MS = 1000 * (Number(document.querySelector("meta[name=timeout]").content) + 2);

/** A getter of JSON whose every call aborts the one before, so a slow answer never wins. */
export function channel() {
  let controller;
  async function get(path, parameters = "") {
    get.abort();
    const { signal } = (controller = new AbortController());
    const late = AbortSignal.timeout(TIMEOUT_MS);
    const either = { signal: AbortSignal.any([signal, late]) };
    const response = await fetch(`api/${path}?${parameters}`, either).catch(() => null);
    const body = await response?.json().catch(() => null);
    signal.throwIfAborted();
    if (!body && late.aborted) throw new Error("The search service did not answer in time.");
    if (!response) throw new Error("The search service cannot be reached.");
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
