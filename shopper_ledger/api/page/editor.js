// The dialog in which a fact is corrected. It lies outside what is redrawn, so typing in it is never lost.
import { about, call } from "./api.js";
import { byId } from "./dom.js";
import { focusOn } from "./focus.js";
import { phrase } from "./words.js";

export let edited = null;

export function edit(entry) {
  edited = entry;
  byId("edit-label").textContent = phrase({ ...entry, value: "" });
  byId("edit-value").value = entry.value;
  byId("editor").showModal();
  byId("edit-value").select();
}

export function closeEditor() {
  if (!edited) return;
  byId("editor").close();
  focusOn(edited.id);
  edited = null;
  byId("edit-value").value = byId("edit-label").textContent = byId("edit-problem").textContent = "";
}

// Resolves to what to tell the shopper. On a failure the dialog stays open, with its text.
export async function save(shopperId) {
  const entry = edited;
  try {
    const news = await correct(shopperId, entry, byId("edit-value").value);
    if (edited === entry) closeEditor();
    return news;
  } catch (error) {
    if (edited !== entry) throw error;
    const unknown = "That was not understood, so nothing has changed. Try other words.";
    byId("edit-problem").textContent = error.status === 422 ? unknown : error.message;
    byId("edit-value").focus();
  }
}

// A `set` adds, as one can own two things. So the old fact is forgotten, once the new one is safe.
// The forget is dated just before the `set`, since the id of "iphone" reaches a new "iphone 14" too.
async function correct(shopperId, { id, key, person, value: old }, value) {
  const set = await call("commands", { type: "set", shopperId, key, person, value });
  const at = +new Date(set.at);
  if (set.value !== old) await call("commands", { type: "forget", shopperId, factId: id, at: at - 1 });
  const { prompts } = await about(shopperId, "explanation");
  const isNew = ({ evidence }) => evidence.some((seen) => seen.direct && +new Date(seen.at) === at);
  return prompts.some(isNew) ? "That could be personal, so it is used only if you accept it." : "Saved.";
}
