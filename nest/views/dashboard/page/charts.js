// The drawings: spend over time, and a member's timeline.

import { h, svg } from "./dom.js";
import { clock, dollars } from "./words.js";

export const ACTIVITIES = ["", "queued", "idle", "working", "stuck"];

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
