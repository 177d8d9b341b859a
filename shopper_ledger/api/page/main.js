// Keeps the page in step with one shopper, who is named in the URL's fragment and so in no log.
import { about, call, useToken } from "./api.js";
import { Conversation } from "./conversation.js";
import { aside, byId, el, fill } from "./dom.js";
import { closeEditor, edited, save } from "./editor.js";
import { keepingFocus } from "./focus.js";
import { ledger, leftOut, summary } from "./ledger.js";
import { losses, warning, without } from "./losses.js";

const BUSY_POLL_MS = 300;
const IDLE_POLL_MS = 2500;
const RESTARTED = "A new conversation has started.";

let features, shopperId, explanation, conversation, timer;
// The sightings of what was forgotten here. Their messages are still held, and are shown without them.
let forgotten = [];
let refreshes = 0;
let readFailed = false;
let commanding = false;

function report(error) {
  byId("problem").hidden = !error;
  byId("problem").textContent = error?.message ?? "";
  if (error?.status === 401 || error?.status === 403) byId("login").hidden = false;
}

function announce(...sentences) {
  byId("news").textContent = sentences.filter(Boolean).join(" ");
}

function on(id, type, handler) {
  byId(id).addEventListener(type, (event) => {
    event.preventDefault();
    attempt(() => handler(event));
  });
}

async function attempt(work) {
  report(null);
  announce();
  try {
    await work();
  } catch (error) {
    report(error);
  }
}

async function refresh() {
  clearTimeout(timer);
  if (!shopperId) return;
  const mine = ++refreshes;
  const answer = await about(shopperId, "explanation").catch((error) => error);
  // An older answer must not bring back what a command has just removed.
  if (mine !== refreshes) return;
  const failed = answer instanceof Error;
  if (failed || readFailed) report(failed && answer);
  readFailed = failed;
  draw(failed ? null : answer, "Unknown: what is remembered cannot be read just now.");
  timer = setTimeout(refresh, !failed && conversation.isBeingRead(answer) ? BUSY_POLL_MS : IDLE_POLL_MS);
}

function draw(next, absence) {
  // Redrawing would take the selection away.
  if (next && JSON.stringify(next) === JSON.stringify(explanation)) return;
  const before = explanation;
  const isNew = ({ id, status }) => before && !before.entries.some((e) => e.id === id && e.status === status);
  explanation = next;
  if (before && next) follow(losses(before, next));
  const shown = next && without(next, forgotten);
  const send = (command) => attempt(() => submit(command));
  keepingFocus(() => {
    for (const id of ["pause", "export", "erase"]) byId(id).disabled = !next;
    fill("ledger", next ? ledger(shown, send, isNew) : aside(absence));
    fill("left-out", next && leftOut(shown, send));
  });
  byId("paused").hidden = !next?.paused;
  byId("pause").textContent = next?.paused ? "Resume" : "Pause";
  byId("summary").textContent = next ? summary(next) : "";
  conversation.draw(explanation);
}

// A command may have come from anywhere, and the conversation must not go on showing what it removed.
function follow({ entries, messages }) {
  const declined = entries.some(({ topic }) => topic);
  if (conversation.turns.length && (messages.length || declined)) {
    startConversation();
    announce("Something that you typed was removed.", RESTARTED);
  }
  conversation.dropRepliesThatName(entries);
  if (entries.some(({ id }) => id === edited?.id)) closeEditor();
}

function startConversation() {
  conversation = new Conversation(shopperId, () => conversation.draw(explanation));
  conversation.draw(explanation);
}

// One at a time: until the page is redrawn, its buttons speak of what may be gone.
async function alone(work) {
  if (commanding) return;
  commanding = true;
  try {
    await work();
  } finally {
    commanding = false;
  }
}

const submit = (command) => alone(() => carryOut({ ...command, shopperId }));

async function saveEdit() {
  const whose = shopperId;
  const news = await save(whose);
  await refresh();
  if (whose === shopperId) announce(news);
}

async function carryOut(command) {
  const { type, accept } = command;
  const isOpen = conversation.turns.length > 0;
  const stillHere = () => command.shopperId === shopperId;
  const lost = ["hide", "forget"].includes(type) && (await preview(command));
  if (!stillHere()) return;
  const alsoLost = lost && lost.entries.filter(({ id }) => id !== command.factId);
  const deletesWords = type === "hide" || type === "erase" || accept === false;
  const ends = deletesWords || (type === "forget" && conversation.shows(lost.entries));
  const question = {
    hide: () => warning(lost, isOpen) || "Hide this message?",
    forget: () => alsoLost.length > 0 && warning({ ...lost, entries: alsoLost }, ends),
    erase: () => `Erase everything held on ${shopperId}?`,
    consent: () => !accept && isOpen && "Declining also ends your conversation, and starts a new one.",
  }[type]?.();
  if (question && !confirm(question)) return;
  await call("commands", command);
  if (!stillHere()) return;
  if (type === "forget") forgotten.push(...lost.entries.flatMap(({ evidence }) => evidence));
  if (type === "erase") byId("query").value = "";
  if (ends) startConversation();
  await refresh();
  const done = {
    hide: "Hidden.",
    erase: "Erased.",
    forget: "Forgotten. A message that you typed it in is held until it expires, unless you hide it.",
  };
  if (stillHere()) announce(done[type], ends && isOpen && RESTARTED);
}

// What a command would remove. The ledger is read anew, so that no other change is put down to it.
async function preview(command) {
  const both = [about(command.shopperId, "explanation"), call("commands/preview", command)];
  return losses(...(await Promise.all(both)));
}

async function search(text) {
  const asked = conversation;
  const saying = asked.say(text, features, explanation?.paused);
  refresh();
  try {
    await saying;
  } catch (error) {
    const box = byId("query");
    if (error.unanswered && asked === conversation) box.value = [text, box.value].filter(Boolean).join(" ");
    throw error;
  }
}

async function download() {
  const text = JSON.stringify(await about(shopperId, "export"), null, 2);
  const href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  el("a", { href, download: "shopper-export.json" }).click();
  URL.revokeObjectURL(href);
}

// The last shopper's words must not be seen, nor their buttons act, under another id.
function turnTo(id, absence) {
  shopperId = id;
  forgotten = [];
  refreshes++;
  closeEditor();
  byId("query").value = "";
  byId("search").hidden = true;
  startConversation();
  draw(null, absence);
}

async function open() {
  const id = new URLSearchParams(location.hash.slice(1)).get("shopper")?.trim();
  byId("shopper").value = id ?? "";
  turnTo(id, id ? "Reading…" : "Open a shopper to see what is remembered.");
  features ??= await call("features");
  byId("search").hidden = !shopperId || !(features.messages || features.search);
  await refresh();
}

// The second click of a double click lands on whatever has moved under the pointer.
addEventListener("click", (event) => event.detail > 1 && event.stopPropagation(), { capture: true });

on("shopper", "input", () => {
  if (byId("shopper").value.trim() !== shopperId) turnTo(null, "Press Open to see what is remembered.");
});
on("who", "submit", () => {
  const hash = `#${new URLSearchParams({ shopper: byId("shopper").value })}`;
  if (hash !== location.hash) history.pushState(null, "", hash);
  return open();
});
on("login", "submit", () => {
  useToken(byId("token").value);
  byId("token").value = "";
  byId("login").hidden = true;
  byId("ledger-title").focus();
  return refresh();
});
on("ask", "submit", () => {
  const text = byId("query").value;
  byId("query").value = "";
  byId("query").focus();
  return search(text);
});
on("suggestions", "click", ({ target }) => target.matches("button") && search(target.textContent));
on("new-conversation", "click", () => {
  startConversation();
  byId("query").focus();
});
on("edit", "submit", () => alone(saveEdit));
on("edit-cancel", "click", closeEditor);
on("editor", "cancel", closeEditor);
on("pause", "click", () => submit({ type: explanation.paused ? "resume" : "pause" }));
on("export", "click", download);
on("erase", "click", () => submit({ type: "erase" }));
addEventListener("hashchange", () => attempt(open));
attempt(open);
