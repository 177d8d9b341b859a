// The search column: one conversation's turns, and the last results.
import { call } from "./api.js";
import { aside, byId, el, fill, typed } from "./dom.js";
import { results } from "./results.js";
import { stateName } from "./words.js";

// crypto.randomUUID is missing from a page that comes over plain HTTP.
const newId = () => crypto.getRandomValues(new Uint32Array(2)).join("-");

export class Conversation {
  sessionId = newId();
  turns = [];
  // The turn that last failed. Sent again, it keeps its id, and so counts once.
  #failed;

  // `onChange` is called whenever there is something new to draw.
  constructor(shopperId, onChange) {
    Object.assign(this, { shopperId, onChange });
  }

  // Rejects if either request fails, and takes the turn back if nothing came of it for the shopper.
  async say(text, features, paused) {
    const ids = { shopperId: this.shopperId, sessionId: this.sessionId };
    const turn = this.#failed?.text === text ? this.#failed : { text, messageId: newId() };
    this.#failed = null;
    turn.stored = features.messages && !paused;
    this.turns.push(turn);
    this.onChange();
    const [published, searched] = await Promise.allSettled([
      features.messages && call("messages", { ...ids, messageId: turn.messageId, text }),
      features.search && call("search", { ...ids, query: text }).then((reply) => this.#answered(turn, reply)),
    ]);
    const error = searched.reason ?? published.reason;
    if (published.reason) turn.stored = false;
    if (error && !turn.reply) {
      this.turns = this.turns.filter((other) => other !== turn);
      this.#failed = turn;
      error.unanswered = true;
    }
    this.onChange();
    if (error) throw error;
  }

  #answered(turn, reply) {
    turn.reply = reply;
    this.onChange();
  }

  // Whether it shows the words of any of these entries.
  shows(entries) {
    const said = this.turns.map(({ text, reply }) => `${text} ${reply?.message ?? ""}`.toLowerCase()).join("\n");
    const words = entries.flatMap(({ evidence }) => evidence.map((seen) => seen.words));
    return words.some((each) => said.includes(each)) || this.turns.some((turn) => names(turn, entries));
  }

  dropRepliesThatName(entries) {
    for (const turn of this.turns) if (names(turn, entries)) turn.reply = null;
  }

  isBeingRead(explanation) {
    return this.turns.some((turn) => ["sent", "unread"].includes(stateOf(turn, explanation)));
  }

  draw(explanation) {
    const bubbles = this.turns.map((turn) => [
      el("li", { className: "mine" }, typed(turn.text), aside(stateName(stateOf(turn, explanation)))),
      turn.reply && el("li", {}, typed(turn.reply.message)),
    ]);
    fill("conversation", bubbles);
    byId("conversation").scrollTop = byId("conversation").scrollHeight;
    const reply = this.turns.at(-1)?.reply;
    fill("results", reply && results(reply));
  }
}

function names({ reply }, entries) {
  const facts = reply ? [...reply.remembered, ...reply.unmatched] : [];
  return facts.some(({ factId }) => entries.some(({ id }) => id === factId));
}

function stateOf(turn, explanation) {
  const held = explanation?.messages.find((message) => message.messageId === turn.messageId);
  return held?.state ?? (turn.stored ? "sent" : "not stored");
}
