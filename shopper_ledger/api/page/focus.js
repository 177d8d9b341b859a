// Keeps the keyboard's place while the elements under it are replaced.
import { byId } from "./dom.js";

// A row that has gone hands the focus to the row in its place and not to that row's button, which a
// second press would set off.
export function keepingFocus(redraw) {
  const old = document.activeElement;
  const row = old.closest("li[data-key]");
  const card = old.closest(".card[id]");
  const section = old.closest("section");
  const place = row && [...row.parentNode.children].indexOf(row);
  redraw();
  if (old.isConnected && !old.disabled) return;
  const newCard = card && byId(card.id);
  const rows = row && newCard ? [...newCard.querySelectorAll("li")] : [];
  const same = rows.find(({ dataset }) => dataset.key === row.dataset.key);
  const button = [...(same?.querySelectorAll("button") ?? [])].find((each) => each.textContent === old.textContent);
  const heading = newCard?.querySelector("h3") ?? section?.querySelector("h2") ?? byId("ledger-title");
  (button ?? same ?? rows[place] ?? rows.at(-1) ?? heading).focus();
}

// After a dialog. The browser goes back to the button that opened it, unless that has been redrawn.
export function focusOn(key) {
  if (document.activeElement.closest("li[data-key]")) return;
  const rows = [...document.querySelectorAll("li[data-key]")];
  (rows.find(({ dataset }) => dataset.key === key) ?? byId("ledger-title")).focus();
}
