// Draws the copilot's reply, and what memory did to its order.
import { aside, el, typed } from "./dom.js";
import { phrase, whyWithheld } from "./words.js";

export function results({ results: products, remembered, unmatched, withheld }) {
  const facts = (list) => el("strong", {}, typed(list.map(phrase).join(", ")));
  const line = (className, ...children) => el("p", { className: `memory ${className}` }, ...children);
  const why = withheld.map(whyWithheld).filter(Boolean).join("; ");
  const memory = [
    remembered.length > 0 && line("", "Reordered by what is remembered: ", facts(remembered)),
    unmatched.length > 0 && line("unmatched", "Remembered, but none of the products found mentions it: ", facts(unmatched)),
  ].filter(Boolean);
  const unused = line("unused", `Memory changed nothing${why && `: ${why}`}.`);
  const list = products.length ? el("ol", {}, products.map(product)) : el("p", { className: "empty" }, "No match.");
  return el("article", { className: "card" }, memory.length ? memory : unused, list);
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
