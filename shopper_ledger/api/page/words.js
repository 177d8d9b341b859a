// What the page calls things. The API's names are for engineers; these are for the shopper.
const KEYS = {
  household: "age",
  brandLiked: "likes",
  brandAvoided: "avoids",
  sensitive: "topic",
  activity: "does",
  prefers: "likes things",
};

const WITHHELD = {
  off: "it is switched off",
  shadow: "it is not in use yet",
  control: "it is not in use for you",
  guest: "you are not signed in",
  ledger_unavailable: "it could not be reached just now",
  no_profile: "nothing is remembered yet",
  language: "it does not know this language",
  someone_else: "this is for someone else",
  no_slot: "it has no bearing on this kind of product",
  conversation_wins: "what you just typed comes first",
  no_fact: "nothing that is remembered bears on this",
  ambiguous: "you could mean several things",
  long_conversation: "this conversation is too long",
};

const RULES = {
  typed: "You did not type this, or meant something else by it.",
  subject: "It may be about someone else.",
  first_person: "You did not say that it is about you.",
  recipient: "It was not clear whom this is for.",
  asserted: "You did not say that this is so now.",
  language: "It is in a language that is not understood here.",
};

const STATES = { unread: "being read", parked: "could not be read" };

export const label = (key) => KEYS[key] ?? key.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);

export const whyWithheld = (reason) => WITHHELD[reason];

export const whyDropped = (rule) => RULES[rule] ?? "It was not clear enough.";

export const stateName = (state) => STATES[state] ?? state;

// "owns kindle", "niece: shoe size 4", "niece".
export function phrase({ key, value, person }) {
  return key === "person" ? value : `${person ? `${person}: ` : ""}${label(key)} ${value}`;
}
