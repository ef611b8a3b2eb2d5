// The drawings: spend over time, a member's timeline and the task graph.

import { h, svg } from "./dom.js";
import { clock, dollars, taskTone, taskWord } from "./words.js";

export const ACTIVITIES = ["", "queued", "idle", "working", "stuck"];
const NODE = { width: 184, height: 46, across: 224, down: 56 };

function stretched(kind, label, width, ...shapes) {
  const frame = { viewBox: `0 0 ${width} 100`, preserveAspectRatio: "none" };
  return svg("svg", { class: kind, role: "img", "aria-label": label, ...frame }, ...shapes);
}

export function axis(time) {
  const marks = time.end ? [time.start, (time.start + time.end) / 2, time.end] : [];
  return h("div.axis", marks.map((mark) => h("span", clock(mark, time))));
}

export function spendChart({ curve, total }, time) {
  const top = Math.max(...curve) || 1;
  const line = `M0,100 ${curve.map((usd, at) => `L${at + 1},${(100 - (96 * usd) / top).toFixed(1)}`).join(" ")}`;
  const shapes = [svg("path", { class: "area", d: `${line} V100 Z` }), svg("path", { class: "line", d: line })];
  return stretched("curve", `Spend over time, rising to ${dollars(total)}`, time.columns, shapes);
}

// A lane has one digit for each column of time: an index into ACTIVITIES.
export function timeline(lane, time) {
  const runs = [...lane.matchAll(/([1-4])\1*/g)];
  const shapes = ACTIVITIES.slice(1).map((activity) => {
    const own = runs.filter((run) => ACTIVITIES[run[1]] === activity);
    const [top, bottom] = ["queued", "idle"].includes(activity) ? [38, 62] : [0, 100];
    const boxes = own.map((run) => `M${run.index},${top} h${run[0].length} V${bottom} H${run.index} Z`);
    return svg("path", { class: activity, d: boxes.join(" ") });
  });
  const share = Math.round((100 * lane.replace(/[^3]/g, "").length) / (lane.replaceAll("0", "").length || 1));
  return stretched("lane", `Timeline: working about ${share}% of its time`, time.columns, shapes);
}

// Each task stands one column to the right of the last one that it waits for, level with it if there is room.
function layOut(tasks, blockers) {
  const places = new Map();
  const taken = new Set();
  const place = (id) => {
    if (places.has(id)) return places.get(id);
    places.set(id, { column: 0, row: 0 }); // ends a cycle, which only a damaged log can hold
    const before = blockers.get(id).map(place);
    const column = Math.max(-1, ...before.map((other) => other.column)) + 1;
    let row = before.length ? Math.min(...before.map((other) => other.row)) : 0;
    while (taken.has(`${column} ${row}`)) row += 1;
    taken.add(`${column} ${row}`);
    return places.set(id, { column, row, x: column * NODE.across, y: row * NODE.down }).get(id);
  };
  tasks.forEach((task) => place(task.id));
  return places;
}

function edge(from, to) {
  const [x, y, bend] = [from.x + NODE.width, from.y + NODE.height / 2, to.x - NODE.across + NODE.width];
  const [middle, level] = [(bend + to.x) / 2, to.y + NODE.height / 2];
  // An edge that skips a column runs between the rows, so that it does not seem to join the tasks it passes.
  const lane = bend > x ? from.y + (NODE.height + NODE.down) / 2 : y;
  const start = bend > x ? `C${x + 20},${y} ${x + 10},${lane} ${x + 36},${lane} H${bend}` : "";
  return svg("path", { d: `M${x},${y} ${start} C${middle},${lane} ${middle},${level} ${to.x},${level}` });
}

function node(task, blockers, place) {
  const state = task.ready ? "ready" : taskWord(task.stage);
  const after = blockers.length ? `after ${blockers.map((id) => `#${id}`).join(", ")}` : "";
  const where = place ? `position: absolute; left: ${place.x}px; top: ${place.y}px;` : "";
  return h(
    `li.node.${taskTone(task.stage)}`,
    { title: `#${task.id} ${task.title} ${after}`, style: place ? `${where} width: ${NODE.width}px` : "" },
    h("div.clip", task.title),
    h("small.clip", `#${task.id} · `, h("span.word", state), (task.owner || after) && ` · ${task.owner || after}`),
  );
}

export function taskGraph(tasks) {
  const children = (task) => tasks.filter((other) => other.parent === task.id).map((other) => other.id);
  const blockers = new Map(tasks.map((task) => [task.id, [...task.after, ...children(task)]]));
  const awaited = new Set([...blockers.values()].flat());
  const linked = tasks.filter((task) => awaited.has(task.id) || blockers.get(task.id).length);
  const places = layOut(linked, blockers);
  const width = Math.max(0, ...[...places.values()].map(({ x }) => x + NODE.width));
  const height = Math.max(0, ...[...places.values()].map(({ y }) => y + NODE.down));
  const edges = linked.flatMap(({ id }) => blockers.get(id).map((key) => edge(places.get(key), places.get(id))));
  const list = (some) => some.map((task) => node(task, blockers.get(task.id), places.get(task.id)));
  return h(
    "div.graph",
    { tabindex: 0, role: "group", "aria-label": "Tasks, each to the right of those it waits for" },
    svg("svg", { width, height, "aria-hidden": true }, edges),
    h("ul", list(linked)),
    h("ul.loose", list(tasks.filter((task) => !places.has(task.id)))),
  );
}
