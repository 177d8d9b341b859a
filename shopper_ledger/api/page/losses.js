// What one explanation has lost against an earlier one: to warn before a command, and to clear the screen after it.
import { phrase } from "./words.js";

const MOST_LISTED = 12;

const remembered = ({ entries, prompts, unplaced }) => [...entries, ...prompts, ...unplaced];

const nameOf = ({ sessionId, messageId }) => JSON.stringify([sessionId, messageId]);

export function losses(before, after) {
  const kept = new Map(remembered(after).map((entry) => [entry.id, entry]));
  const held = new Set(after.messages.filter(({ state }) => state !== "hidden").map(nameOf));
  return {
    entries: remembered(before).filter(({ id }) => !kept.has(id)),
    weakened: before.entries.filter(({ id, status }) => status !== "candidate" && kept.get(id)?.status === "candidate"),
    messages: before.messages.filter((message) => message.state !== "hidden" && !held.has(nameOf(message))),
  };
}

export function warning({ entries, weakened, messages }, conversationIsOpen) {
  const list = (title, lines) => {
    const more = lines.length > MOST_LISTED ? [`and ${lines.length - MOST_LISTED} more`] : [];
    return lines.length > 0 && [title, ...[...lines.slice(0, MOST_LISTED), ...more].map((line) => `• ${line}`)].join("\n");
  };
  return [
    list("Hide deletes, for good:", messages.map(({ text }) => (text === null ? "an old message" : `“${text}”`))),
    list("This will be forgotten too:", entries.map(phrase)),
    list("Search will no longer be sure of:", weakened.map(phrase)),
    conversationIsOpen && "Your conversation will end, and a new one will start.",
  ]
    .filter(Boolean)
    .join("\n\n");
}

// The explanation with these sightings blotted out of every text. A forgotten fact's message is still held.
export function without(explanation, sightings) {
  const blotted = (holder) => {
    const spans = sightings.filter((seen) => nameOf(seen) === nameOf(holder));
    if (!spans.length || holder.text === null) return holder;
    const covered = (at) => spans.some(({ start, end }) => start <= at && at < end);
    const text = Array.from(holder.text, (point, at) => (covered(at) && point !== " " ? "█" : point)).join("");
    const drops = holder.drops?.filter(({ value }) => text.toLowerCase().includes(value));
    return { ...holder, text, drops };
  };
  const each = (entries) => entries.map((entry) => ({ ...entry, evidence: entry.evidence.map(blotted) }));
  const { entries, prompts, unplaced, messages } = explanation;
  const texts = { entries: each(entries), prompts: each(prompts), unplaced: each(unplaced) };
  return { ...explanation, ...texts, messages: messages.map(blotted) };
}
