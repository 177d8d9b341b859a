// The only way in which this page makes elements. A string becomes a text node, so it is never markup.
export function el(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...present(children));
  return element;
}

export function fill(id, ...children) {
  byId(id).replaceChildren(...present(children));
}

export const byId = (id) => document.getElementById(id);

// <bdi>, so that right-to-left words cannot reorder the labels around them.
export const typed = (...children) => el("bdi", {}, ...children);

export const aside = (...children) => el("span", { className: "aside" }, ...children);

export const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;

const present = (children) => children.flat(Infinity).filter(Boolean);
