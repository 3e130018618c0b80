// Small helpers for the document. Text only ever enters it as text.

export const all = (selector, root = document) => [...root.querySelectorAll(selector)];

export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), className ? { className } : {});
  made.append(...children);
  return made;
}

/** Handles an event for every element that matches, now or after a refresh. */
export function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const target = event.target.closest?.(selector);
    if (target) handle(target, event);
  });
}

let fading;

export function toast(message, isBad = false) {
  const box = document.getElementById("toast");
  Object.assign(box, { textContent: message, className: isBad ? "bad" : "" });
  box.togglePopover(true);
  clearTimeout(fading);
  fading = setTimeout(() => box.togglePopover(false), isBad ? 12000 : 4000);
}
