// Asks the server for the moment that the user has chosen, over and over, and draws each answer.

import { patch } from "./dom.js";
import * as sections from "./sections.js";
import { clock, count, plural } from "./words.js";

const POLL = 400; // milliseconds
const element = (id) => document.getElementById(id);
const slider = element("slider");
const dialog = document.querySelector("dialog");

// What the user has chosen. `at` is a position in the log, or 0 for the present.
const view = { at: 0, member: "", session: 0, before: 0, showRetired: null, copied: "" };
let changed = false;
let wake = () => {};

function choose(choices) {
  Object.assign(view, choices);
  changed = true;
  wake();
}

function draw(data, asked) {
  const hadGraph = document.querySelector(".graph");
  for (const [id, section] of Object.entries(sections)) patch(element(id), section(data, asked));
  document.title = `${data.live && data.needs.count ? `(${data.needs.count}) ` : ""}${data.org} · nest`;
  drawSlider(data);
  if (!hadGraph) showWorkInHand();
}

function showWorkInHand() {
  const task = document.querySelector(".node:is(.busy, .warn)");
  task?.closest(".graph").scrollTo(task.offsetLeft - 60, 0);
}

function drawSlider({ log, live, time, cause }) {
  const past = `${clock(time.now, time)} · ${count(log.at)} of ${count(log.length)} · ${cause}`;
  const present = plural(log.length, "event");
  const reading = `reading the log: ${Math.floor((100 * log.indexed) / log.length)}%`;
  element("moment").textContent = !live ? past : log.indexed < log.length ? reading : present;
  element("live").textContent = live ? "Live" : "Back to live";
  document.body.classList.toggle("past", !live);
  slider.setAttribute("aria-valuetext", live ? "live" : past);
  slider.max = log.indexed;
  if (!view.at) slider.value = log.indexed;
}

async function ask({ at, member, session, before }) {
  try {
    const response = await fetch(`state?${new URLSearchParams({ at, member, session, before })}`);
    return response.ok ? await response.json() : { trouble: await response.text() };
  } catch {
    return { trouble: "The dashboard has stopped, so this page is out of date. Run `nest dashboard` again." };
  }
}

// One request at a time: however fast the slider moves, the next asks for where it is by then.
async function follow() {
  for (;;) {
    changed = false;
    const asked = { ...view };
    const data = await ask(asked);
    patch(element("trouble"), [data.trouble && new Text(data.trouble)]);
    if (!data.trouble) draw(data, asked);
    if (changed || data.log?.indexed < data.log?.length) continue;
    await new Promise((resolve) => {
      wake = resolve;
      setTimeout(resolve, document.hidden ? 10 * POLL : POLL);
    });
  }
}

const actions = {
  live: () => choose({ at: 0 }),
  retired: ({ verb }) => choose({ showRetired: verb === "Show" }),
  open: ({ name }) => {
    patch(element("detail"), []);
    choose({ member: name, session: 0, before: 0 });
    dialog.showModal();
  },
  turn: ({ to, before }) => choose({ session: Number(to), before: Number(before) }),
  close: () => dialog.close(),
  copy: async ({ command }) => {
    await navigator.clipboard.writeText(command);
    choose({ copied: command });
    setTimeout(choose, 2000, { copied: "" });
  },
};

document.addEventListener("click", ({ target }) => actions[target.dataset.do]?.(target.dataset));
document.addEventListener("visibilitychange", () => choose({}));
dialog.addEventListener("close", () => dialog.open || choose({ member: "" }));
slider.addEventListener("input", () => choose({ at: slider.value === slider.max ? 0 : slider.valueAsNumber }));
follow();
