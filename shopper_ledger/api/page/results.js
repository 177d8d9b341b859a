// Draws the copilot's reply, and what memory did to its order.
import { aside, el, typed } from "./dom.js";
import { label } from "./ledger.js";

const WITHHELD = {
  off: "it is switched off",
  shadow: "it runs in shadow mode",
  control: "this shopper is in the control arm",
  ledger_unavailable: "the ledger could not be read",
  no_profile: "there is no ledger yet",
  language: "it has no rules for this language",
  someone_else: "this is for someone else",
  no_slot: "no kind of fact suits this product",
  conversation_wins: "what you just typed comes first",
  no_fact: "the ledger has no fact for this",
  ambiguous: "several facts could be meant",
};

export function results({ results: products, remembered, withheld }) {
  const facts = remembered.map(({ key, value }) => `${label(key)} ${value}`).join(", ");
  const why = withheld.map((reason) => WITHHELD[reason] ?? reason).join("; ");
  const memory = facts
    ? el("p", { className: "memory" }, "Reordered by the ledger: ", el("strong", {}, typed(facts)))
    : el("p", { className: "memory unused" }, `Memory changed nothing${why && `: ${why}`}.`);
  const list = products.length ? el("ol", {}, products.map(product)) : el("p", { className: "empty" }, "No match.");
  return el("article", { className: "card" }, memory, list);
}

function product({ title, price, reasons, remembered, rankWithoutMemory }, index) {
  const raised = remembered.length > 0 && rankWithoutMemory > index + 1;
  const lift = el("span", { className: "tag" }, `↑ from place ${rankWithoutMemory}`);
  return el(
    "li",
    {},
    el("span", { className: "rank" }, `${index + 1}`),
    el(
      "div",
      { className: "content" },
      el("p", { className: "claim" }, typed(title)),
      el("p", { className: "claim" }, aside(typed(reasons.join(" · "))), raised && lift),
    ),
    price !== null && el("span", { className: "price" }, price.toFixed(2)),
  );
}
