// Draws an explanation. `send` takes a command without its shopper id.
import { aside, count, el, typed } from "./dom.js";
import { edit } from "./editor.js";
import { label, stateName, whyDropped } from "./words.js";

const NEWEST_EVIDENCE = 2;
const NEWEST_MESSAGES = 100;

// `isNew` says which entries have just appeared.
export function ledger({ entries }, send, isNew) {
  const row = (entry) => entryRow(entry, send, isNew(entry));
  const mine = entries.filter((entry) => !entry.person).sort((a, b) => lastSeen(b) - lastSeen(a));
  const own = (...statuses) => mine.filter((entry) => statuses.includes(entry.status)).map(row);
  const people = entries.filter((entry) => entry.status === "person");
  const theirs = entries.filter((entry) => entry.person && entry.status !== "consented");
  const consented = entries.filter((entry) => entry.status === "consented");
  return [
    group("facts", "About you", "You said it, or searched for it twice", own("fact", "brand")),
    own("habit").length > 0 && group("habits", "You often ask for", "In several kinds of product", own("habit")),
    group("candidates", "Not sure yet", "Searched for once. Search does not use it", own("candidate")),
    group("people", "People you shop for", "Kept apart from you", [...people, ...theirs].sort(byPerson).map(row)),
    consented.length > 0 && group("consented", "Personal", "You agreed to this", consented.map(row)),
  ];
}

export function leftOut({ prompts, unplaced, messages }, send) {
  const newest = messages.toSorted((a, b) => new Date(b.at) - new Date(a.at)).slice(0, NEWEST_MESSAGES);
  const drops = newest.flatMap((message) => message.drops.map((drop) => dropRow(drop, message)));
  const shown = newest.length < messages.length ? `The newest ${newest.length}` : "Text expires sooner than facts";
  return [
    group("prompts", "Should I remember this?", "Not used unless you accept", prompts.map((p) => promptRow(p, send))),
    unplaced.length > 0 &&
      group("unplaced", "Kept private", "It could be personal", unplaced.map((e) => entryRow(e, send))),
    group("drops", "Not taken as fact", "Your words did not quite say it", drops),
    group("messages", "Messages", shown, newest.map((message) => messageRow(message, send))),
  ];
}

export function summary({ messages }) {
  const waiting = messages.filter((message) => message.state === "unread").length;
  return `from ${count(messages.length, "message")}${waiting ? `, ${waiting} being read` : ""}`;
}

const lastSeen = ({ evidence }) => Math.max(...evidence.map((seen) => new Date(seen.at)));

// A person comes right before their facts.
function byPerson(a, b) {
  return (a.person ?? a.value).localeCompare(b.person ?? b.value) || !!a.person - !!b.person;
}

function group(id, title, note, rows) {
  return el(
    "article",
    { id, className: "card" },
    el("header", {}, el("h3", { tabIndex: -1 }, title), aside(note)),
    rows.length ? el("ul", {}, rows) : el("p", { className: "empty" }, "None."),
  );
}

// `key` tells the same row after a redraw, so that it can have the focus back.
function row(key, className, content, ...buttons) {
  const item = el("li", { className, tabIndex: -1 }, el("div", { className: "content" }, content), buttons);
  item.dataset.key = key;
  return item;
}

function action(text, about, onclick, className = "quiet") {
  return el("button", { className, ariaLabel: `${text}: ${about}`, onclick }, text);
}

function claim(key, value, ...tags) {
  return el(
    "p",
    { className: "claim" },
    key && el("span", { className: "key" }, key),
    el("strong", {}, typed(value)),
    tags.filter(Boolean).map((tag) => el("span", { className: "tag" }, typed(tag))),
  );
}

function entryRow(entry, send, isNew) {
  const { id, status, key, value, person } = entry;
  const nested = person && status !== "consented" && status !== "unplaced";
  const tag = nested ? status === "candidate" && "not sure yet" : key !== "person" && person;
  const name = status === "person" ? "" : nested ? typed(`${person} · ${label(key)}`) : label(key);
  return row(
    id,
    `${status} ${nested ? "nested" : ""} ${isNew ? "new" : ""}`,
    [claim(name, value, tag), evidence(entry)],
    key !== "person" && key !== "prefers" && status !== "consented" && action("Edit", value, () => edit(entry)),
    action("Forget", value, () => send({ type: "forget", factId: id })),
  );
}

function promptRow(prompt, send) {
  const answer = (accept) => () => send({ type: "consent", promptId: prompt.id, accept });
  return row(
    prompt.id,
    "prompt",
    [claim(prompt.topic, prompt.value, prompt.person), evidence(prompt)],
    action("Accept", prompt.value, answer(true), ""),
    action("Decline", prompt.value, answer(false), ""),
  );
}

function dropRow(drop, message) {
  return row(message.messageId, "drop", [
    claim(label(drop.key), drop.value, drop.weakened && "only a guess"),
    el("p", { className: "evidence" }, el("q", {}, typed(message.text))),
    el("p", { className: "reason" }, whyDropped(drop.rule)),
  ]);
}

function messageRow({ sessionId, messageId, at, state, text }, send) {
  const words = text === null ? aside(state === "hidden" ? "hidden" : "text expired") : typed(text);
  const note = state === "unread" || state === "parked" ? `${ago(at)}, ${stateName(state)}` : ago(at);
  return row(
    `${sessionId} ${messageId}`,
    "message",
    el("p", {}, words, " ", aside(note)),
    state !== "hidden" && action("Hide", text ?? note, () => send({ type: "hide", sessionId, messageId })),
  );
}

function evidence({ evidence: sightings }) {
  const earlier = sightings.length - NEWEST_EVIDENCE;
  const newest = sightings.toSorted((a, b) => new Date(b.at) - new Date(a.at)).slice(0, NEWEST_EVIDENCE);
  const line = (...children) => el("p", { className: "evidence" }, ...children);
  return [
    newest.map((seen) => line(seen.direct ? "You set this" : el("q", {}, highlighted(seen)), " ", aside(ago(seen.at)))),
    earlier > 0 && line(aside(`and ${earlier} earlier`)),
  ];
}

function highlighted({ text, words, start, end }) {
  if (text === null) return typed(el("mark", {}, words));
  // Spans count code points. A string's own indices count UTF-16 units, two for an emoji.
  const points = Array.from(text);
  const part = (from, to) => points.slice(from, to).join("");
  return typed(part(0, start), el("mark", {}, part(start, end)), part(end));
}

function ago(time) {
  const days = Math.floor((Date.now() - new Date(time)) / 86_400_000);
  return days < 1 ? "today" : `${count(days, "day")} ago`;
}
