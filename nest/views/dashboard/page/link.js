// Talking to the server. An answer is {body} or {trouble, status}; status 0 means that the server gave none.

const PATIENCE = 20_000; // milliseconds
const GONE = "The dashboard, or the way to it, has stopped. If `nest dashboard` has ended, run it again.";
const RESTARTED = "The dashboard was started again. Open the new address that it printed.";
const UNKNOWN = "No answer came, so this may or may not have been done. Trying again cannot do it twice.";

async function call(path, options, read) {
  try {
    const response = await fetch(path, { signal: AbortSignal.timeout(PATIENCE), ...options });
    if (!response.headers.has("X-Nest")) return { trouble: GONE, status: 0 }; // a proxy's own page
    if (response.ok) return { body: await read(response) };
    return { trouble: response.status === 403 ? RESTARTED : await response.text(), status: response.status };
  } catch {
    return { trouble: GONE, status: 0 };
  }
}

export const get = (name, query) => call(`${name}?${new URLSearchParams(query)}`, {}, (response) => response.json());

// An order that got no answer keeps its id, by which the server knows it when it comes again.
const unanswered = new Map();

export async function send(order, code, seen) {
  const key = JSON.stringify(order);
  if (!unanswered.has(key)) unanswered.set(key, crypto.getRandomValues(new Uint32Array(4)).join("-"));
  const body = JSON.stringify({ ...order, code, seen, once: unanswered.get(key) });
  const answer = await call("act", { method: "POST", body }, (response) => response.text());
  if (answer.status === 0) return { trouble: UNKNOWN, status: 0 };
  unanswered.delete(key);
  return answer;
}
