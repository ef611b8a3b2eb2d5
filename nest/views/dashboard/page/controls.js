// The forms by which the page acts, and the requests that they answer. A form's `data-*` go into its order.

import { h, once } from "./dom.js";
import { code, opener, prose, taskOpener } from "./parts.js";

// A command from the past may no longer be the right one, so a replay offers none.
export const canAct = (data, view) => data.live && data.acts && view.unlocked && !data.closed;

function form(key, about, ...children) {
  const fields = Object.entries(about).map(([name, value]) => [`data-${name}`, value]);
  return h("form", { "data-key": key, ...Object.fromEntries(fields) }, ...children);
}

// Held with `aria-disabled`, since a disabled button would lose the focus.
function button(kind, act, label, view, more = {}) {
  return h(`button${kind}`, { value: act, "aria-disabled": view.held && "true", ...more }, label);
}

const box = (label, required) =>
  h("textarea", { name: "text", rows: 1, dir: "auto", placeholder: label, "aria-label": label, required });

export const switchOrg = (act, view) =>
  form(act, {}, button(act === "halt" ? "" : ".main", act, act === "halt" ? "Halt" : "Resume", view));

export const message = (name, label, view) =>
  form(`message ${name}`, { name }, box(label, true), button("", "message", "Send", view));

export function grant(name, view) {
  const label = `Dollars for ${name}`;
  const amount = { name: "usd", inputmode: "decimal", autocomplete: "off", required: true };
  const input = h("input", { ...amount, placeholder: label, "aria-label": label });
  return form(`grant ${name}`, { name }, input, button("", "grant", "Grant", view));
}

export const retry = (task, view) =>
  form(`retry ${task}`, { task }, box("What to do differently", false), button("", "retry", "Retry", view));

export function cancel(task, view) {
  const key = `cancel ${task}`;
  const asking = view.unfolded[key] ?? false;
  const first = { type: "button", "data-do": "fold", "data-fold": key, "aria-expanded": String(asking) };
  return form(
    key,
    { task },
    h("button", first, asking ? "Keep the task" : "Cancel the task"),
    asking && h("small", "Its changes will not land, nor will its children's. What waits for it can start."),
    asking && button(".danger", "cancel", "Yes, cancel it", view),
  );
}

export function unlock({ acts, live, home }, view) {
  if (!acts || !live || view.unlocked) return [];
  const label = "The code";
  const field = { name: "code", type: "password", autocomplete: "one-time-code", required: true };
  // A browser keeps what it remembers in a file, which a member on the same machine could read.
  const remember = h("label", h("input", { name: "remember", type: "checkbox" }), " Remember it: no member runs here");
  const input = h("input", { ...field, placeholder: label, "aria-label": label });
  const parts = [h("span", "To answer here, type the code from the terminal:"), input, location.origin !== home && remember];
  return [form("unlock", {}, parts, button(".main", "unlock", "Unlock", view))];
}

export function copyable(command, view) {
  const attributes = { "data-do": "copy", "data-command": command, "aria-label": `Copy ${command}` };
  return h("span.command", h("code", command), h("button", attributes, view.copied === command ? "Copied" : "Copy"));
}

const ASKS = {
  permission: "asks for permission",
  approach: "proposes an approach",
  plan: "proposes a plan",
  question: "asks",
  dispute: "disputes a claim",
};

function answers({ id, topic, member, rival }, view) {
  const key = `request ${id}`;
  if (topic === "question") {
    const answer = button(".main", "answer", "Answer", view);
    return form(key, { request: id, name: member }, box("Your answer", true), answer);
  }
  if (topic === "dispute") {
    const give = (name) => button("", "rule", `Give it to ${name}`, view, { "data-name": name });
    return form(key, { request: id }, box("Your reason", true), give(member), give(rival));
  }
  const [approve, deny] = [button(".main", "approve", "Approve", view), button("", "deny", "Deny", view)];
  return form(key, { request: id }, approve, box("Your reason, if you deny", false), deny);
}

export function request(asked, data, view) {
  const { id, topic, askers, holder, tool, task, commands } = asked;
  const verb = tool ? `wants to run ${tool}` : (ASKS[topic] ?? "asks");
  const what = askers.length > 1 ? ` each ${verb}` : askers.length ? ` ${verb}` : `A ${topic} waits for you`;
  const who = askers.flatMap((name, index) => [index && ", ", opener(name)]);
  const shown = ["question", "approach", "dispute"].includes(topic) ? prose : code;
  const copies = data.live && h("div.commands", commands.map((command) => copyable(command, view)));
  return h(
    "li.request",
    { "data-key": `request ${id}`, "data-request": id, "aria-label": `Request ${id}` },
    h("div.title", h("span", who, what), h("small", `request ${id}`, holder !== "human" && `, with ${holder}`)),
    once("div.asked", `text ${id}`, () => [shown(view.texts.get(id))]),
    task && h("p", taskOpener(task, `Open task ${task}, with its diff and tests`)),
    canAct(data, view) ? answers(asked, { ...view, held: view.held || view.settling }) : copies,
  );
}

function offered({ kind, name, task }, view) {
  if (kind === "resume") return switchOrg("resume", view);
  if (task) return [kind === "retry" && retry(task, view), h("p", taskOpener(task, `Open task ${task}`))];
  return kind === "grant" ? grant(name, view) : message(name, `Message to ${name}`, view);
}

export function need(item, data, view) {
  if (item.request) return request(item.request, data, view);
  const { text, command, offer } = item;
  const acting = canAct(data, view) && offer;
  const copy = data.live && command && !(acting && offer.settles) && h("div.commands", copyable(command, view));
  return h("li.need", { "data-key": command || text }, prose(text), acting && offered(offer, view), copy);
}
