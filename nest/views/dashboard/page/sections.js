// Each function turns the server's answer into the content of the element whose id is its name.

import { ACTIVITIES, axis, spendChart, taskGraph, timeline } from "./charts.js";
import { h } from "./dom.js";
import { ago, count, dollars, plural, taskTone, taskWord, tone } from "./words.js";

const title = (text, ...aside) => h("div.title", h("h2", text), h("small", ...aside));
const figure = (large, small) => h("p.figure", h("strong", large), " ", h("span.muted", small));
const badge = (word) => h(`span.badge.${tone(word)}`, word === "ok" ? "working" : word.replace("_", " "));
const opener = (name) => h("button.name.clip", { "data-do": "open", "data-name": name, title: name }, name);
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
// A retired executive has no budget of its own.
const outOf = (word, budget) => (budget ? `${word} ${dollars(budget)}` : "");
const indexed = ({ log }) => log.indexed === log.length;

export function heading({ org, objective, closed }) {
  return [h("h1", org), closed && h("span.badge.calm", "closed"), h("p.muted", { title: objective }, objective)];
}

// A command from the past may no longer be the right one, so a replay offers none.
export function needs({ needs, live }, { copied }) {
  if (!needs.count) return [h("h2.clear", live ? "Nothing needs you" : "Nothing needed you then")];
  const row = ({ text, command }) => {
    const attributes = { "data-do": "copy", "data-command": command, "aria-label": `Copy ${command}` };
    const button = h("button", attributes, copied === command ? "Copied" : "Copy");
    return h("li", h("span", text), live && command && h("span.command", h("code", command), button));
  };
  const verb = !live ? "needed you then" : needs.count === 1 ? "needs you" : "need you";
  const cut = needs.count > needs.items.length && `the first ${needs.items.length}`;
  return [title(`${plural(needs.count, "thing")} ${verb}`, cut), h("ul", needs.items.map(row))];
}

export function landed(data) {
  const { stages, hour, latest } = data.landed;
  const rank = (stage) => ["good", "busy", "warn", "calm"].indexOf(taskTone(stage));
  const present = Object.keys(stages).filter((stage) => stage !== "canceled").sort((a, b) => rank(a) - rank(b));
  const total = sum(present.map((stage) => stages[stage]));
  const part = (stage) =>
    h(`i.${taskTone(stage)}`, { style: `flex: ${stages[stage]}`, title: `${stages[stage]} ${taskWord(stage)}` });
  const row = (task) =>
    h("li", h("span.clip", task.title), h("small", task.owner && `${task.owner} · `, ago(task.time, data.time.now)));
  return [
    title("Landed", `${count(hour)} in the last hour`),
    figure(count(stages.landed ?? 0), `of ${plural(total, "task")}`),
    h("div.progress", present.map(part)),
    h("ul", latest.map(row)),
  ];
}

export function spend(data) {
  const { total, budget, hour, projected, equivalent } = data.spend;
  return [
    title(equivalent ? "Spent, API-equivalent" : "Spent", indexed(data) && `${dollars(hour)} in the last hour`),
    figure(dollars(total), `of ${dollars(budget)}${projected ? `, heading for ${dollars(projected)}` : ""}`),
    h("div.progress", h("i.busy", { style: `width: ${Math.min((100 * total) / budget, 100)}%` })),
    spendChart(data.spend, data.time),
    axis(data.time),
  ];
}

// The lines of the tree that lead to a row. A line goes on below it if a later row joins that line.
function branches(rows, index) {
  const { depth } = rows[index];
  return Array.from({ length: depth }, (_, level) => {
    const goesOn = rows.slice(index + 1).find((row) => row.depth <= level + 1)?.depth === level + 1;
    return h(`i.branch${goesOn ? ".down" : ""}${level === depth - 1 ? ".join" : ""}`);
  });
}

export function members({ members, retired, time }, view) {
  const present = members.filter((member) => member.health !== "retired");
  const showRetired = view.showRetired ?? (members.length <= 12 || !present.length);
  const rows = showRetired ? members : present;
  const row = (member, index) => {
    const { task } = member;
    const doing = [task && `${task.stage === "landed" ? "✓ " : ""}${task.title}`, member.evidence];
    return h(
      member.health === "retired" ? "li.row.muted" : "li.row",
      { "aria-level": member.depth + 1, style: `--depth: ${member.depth}` },
      h("span.who", branches(rows, index), opener(member.name)),
      badge(member.health),
      h("span.doing.clip", { title: doing.join("\n").trim() }, doing[0] && h("span", doing[0]), h("small", doing[1])),
      h("span.cost", dollars(member.spent), h("small", outOf(" /", member.budget))),
      timeline(member.lane, time),
    );
  };
  const listed = members.length - present.length;
  const which = listed < retired ? `the last ${listed} of ${count(retired)}` : listed;
  const verb = showRetired ? "Hide" : "Show";
  const toggle = h("button", { "data-do": "retired", "data-verb": verb }, `${verb} ${which} retired`);
  return [
    title("Org", ACTIVITIES.slice(1).map((activity) => h(`span.key.${activity}`, activity))),
    rows.length ? h("ul", rows.map(row)) : h("p.muted", "Nobody is at work."),
    h("div.row.last", h("span", retired && toggle), rows.length && axis(time)),
  ];
}

export function tasks({ tasks, landed }) {
  const total = sum(Object.values(landed.states));
  return [
    title("Tasks", tasks.length < total && `the ${tasks.length} of ${count(total)} nearest the work in hand`),
    total ? taskGraph(tasks) : h("p.muted", "No tasks yet."),
  ];
}

function reportList(reports, now, who) {
  const row = ({ member, status, time, text }) =>
    h("li.report", h("div", who(member), status && badge(status), h("small", ago(time, now))), h("p.text", text));
  return reports.length ? h("ul", reports.map(row)) : h("p.muted", "No reports yet.");
}

export function reports(data) {
  if (data.live && !indexed(data)) return [title("Reports", "reading the log")];
  return [title("Reports", "newest first"), reportList(data.reports, data.time.now, opener)];
}

function transcript({ session, sessions, entries, start }, view) {
  const turn = (label, to, before) => h("button", { "data-do": "turn", "data-to": to, "data-before": before }, label);
  const earlier = start ? turn("Earlier", session, start) : session > 1 && turn("Earlier", session - 1, 0);
  const row = ([who, text]) => h("li.entry", { "data-who": who }, h("small", who), h("p.text", text));
  const latest = view.session && turn("Latest", 0, 0);
  return [
    title("Transcript", sessions > 1 && `session ${session} of ${sessions}`, earlier, latest),
    entries.length ? h("ul", entries.map(row)) : h("p.muted", "Nothing to show: the transcript is empty or gone."),
  ];
}

export function detail({ detail, time }, view) {
  if (!view.member) return [];
  if (!detail) return [h("h1", { id: "who" }, view.member), h("p.muted", "Not a member at this point in the log.")];
  const facts = [detail.tier, detail.model, `reports to ${detail.supervisor}`];
  return [
    h("h1", { id: "who" }, detail.name, " ", badge(detail.health)),
    h("p.muted", [...facts, dollars(detail.spent) + outOf(" of", detail.budget)].filter(Boolean).join(" · ")),
    h("p.text", detail.task && `#${detail.task.id} ${detail.task.title}\n`, h("span.muted", detail.evidence)),
    timeline(detail.lane, time),
    axis(time),
    title("Reports"),
    h("div.scroll", { tabindex: 0 }, reportList(detail.reports, time.now, () => null)),
    ...transcript(detail.transcript, view),
  ];
}
