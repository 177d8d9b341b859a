// Keeps the page in step with one shopper, who is named in the URL's fragment and so in no log.
import { about, call, useToken } from "./api.js";
import { aside, byId, el, fill, typed } from "./dom.js";
import { ledger, leftOut, summary } from "./ledger.js";
import { results } from "./results.js";

const BUSY_POLL_MS = 300;
const IDLE_POLL_MS = 2500;

let features, shopperId, explanation, conversation, timer;
let refreshes = 0;
let readFailed = false;

// crypto.randomUUID is missing from a page that comes over plain HTTP.
const newId = () => crypto.getRandomValues(new Uint32Array(2)).join("-");

function report(error) {
  byId("problem").hidden = !error;
  byId("problem").textContent = error?.message ?? "";
  if (error?.status === 401 || error?.status === 403) byId("login").hidden = false;
}

function on(id, type, handler) {
  byId(id).addEventListener(type, (event) => {
    event.preventDefault();
    attempt(() => handler(event));
  });
}

async function attempt(work) {
  report(null);
  try {
    await work();
  } catch (error) {
    report(error);
  }
}

async function refresh() {
  clearTimeout(timer);
  if (!shopperId) return draw(null, "Open a shopper to see their ledger.");
  const mine = ++refreshes;
  const answer = await about(shopperId, "explanation").catch((error) => error);
  // An older answer must not bring back what a command has just removed.
  if (mine !== refreshes) return;
  const failed = answer instanceof Error;
  if (failed || readFailed) report(failed && answer);
  readFailed = failed;
  draw(failed ? null : answer, "Unknown: the ledger cannot be read.");
  const busy = !failed && conversation.turns.some((turn) => ["sent", "being read"].includes(stateOf(turn)));
  timer = setTimeout(refresh, busy ? BUSY_POLL_MS : IDLE_POLL_MS);
}

function draw(next, absence) {
  // Redrawing would take the focus and the selection away.
  if (next && JSON.stringify(next) === JSON.stringify(explanation)) return;
  const before = explanation;
  const isNew = ({ id, status }) => before && !before.entries.some((e) => e.id === id && e.status === status);
  explanation = next;
  for (const id of ["pause", "export", "erase"]) byId(id).disabled = !next;
  byId("paused").hidden = !next?.paused;
  byId("pause").textContent = next?.paused ? "Resume" : "Pause";
  byId("summary").textContent = next ? summary(next) : "";
  const send = (command) => attempt(() => submit(command));
  fill("ledger", next ? ledger(next, send, isNew) : aside(absence));
  fill("left-out", next && leftOut(next, send));
  drawConversation();
}

function stateOf(turn) {
  const held = explanation?.messages.find((message) => message.messageId === turn.messageId);
  if (held) return held.state === "unread" ? "being read" : held.state;
  return turn.stored ? "sent" : "not stored";
}

function drawConversation() {
  const turns = conversation.turns.filter((turn) => stateOf(turn) !== "hidden");
  const bubbles = turns.map((turn) => [
    el("li", { className: "mine" }, typed(turn.text), aside(stateOf(turn))),
    turn.reply && el("li", {}, typed(turn.reply.message)),
  ]);
  fill("conversation", bubbles);
  byId("conversation").scrollTop = byId("conversation").scrollHeight;
  const reply = turns.at(-1)?.reply;
  fill("results", reply && results(reply));
}

function startConversation() {
  conversation = { sessionId: newId(), turns: [] };
  drawConversation();
}

async function submit(command) {
  await call("commands", { ...command, shopperId });
  if (command.type === "erase") startConversation();
  await refresh();
}

async function search(text) {
  const { sessionId, turns } = conversation;
  const ids = { shopperId, sessionId };
  const turn = { text, messageId: newId(), stored: features.messages && !explanation?.paused };
  if (features.messages) await call("messages", { ...ids, messageId: turn.messageId, text });
  turns.push(turn);
  drawConversation();
  refresh();
  if (features.search) turn.reply = await call("search", { ...ids, query: text });
  drawConversation();
}

async function download() {
  const text = JSON.stringify(await about(shopperId, "export"), null, 2);
  const href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  el("a", { href, download: "shopper-export.json" }).click();
  URL.revokeObjectURL(href);
}

async function open() {
  shopperId = new URLSearchParams(location.hash.slice(1)).get("shopper")?.trim();
  byId("shopper").value = shopperId ?? "";
  // The last shopper's buttons must not act on this one.
  refreshes++;
  startConversation();
  draw(null, "Reading…");
  features ??= await call("features");
  byId("search").hidden = !shopperId || !(features.messages || features.search);
  await refresh();
}

on("who", "submit", () => (location.hash = new URLSearchParams({ shopper: byId("shopper").value })));
on("login", "submit", () => {
  useToken(byId("token").value);
  byId("token").value = "";
  byId("login").hidden = true;
  return refresh();
});
on("ask", "submit", () => {
  const text = byId("query").value;
  byId("query").value = "";
  return search(text);
});
on("suggestions", "click", ({ target }) => target.matches("button") && search(target.textContent));
on("new-conversation", "click", () => {
  startConversation();
  byId("query").focus();
});
on("pause", "click", () => submit({ type: explanation.paused ? "resume" : "pause" }));
on("export", "click", download);
on("erase", "click", () => confirm(`Erase everything held on ${shopperId}?`) && submit({ type: "erase" }));
addEventListener("hashchange", () => attempt(open));
attempt(open);
