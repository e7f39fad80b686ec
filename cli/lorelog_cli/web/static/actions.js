// Doing what the user meant: once, and to the thing that they saw. And saying how it went.
//
// Nothing inside an element that is `data-held` can be pressed. An item is held from the press until
// the result is on show, and a list for a moment after its items have moved.

import { call } from "./api.js";
import { h, wayBackTo } from "./dom.js";
import { refresh } from "./live.js";
import { sentence } from "./words.js";

const MESSAGE_MS = 4000;
const UNDO_MS = 15000;

let messageTimer;

/** The second click of a double click may land on anything, and so may do nothing. */
export function ignoreStrayClicks() {
  function check(event) {
    const control = event.target.closest("button, [role=switch]");
    if (event.detail < 2 && !control?.closest("[data-held]")) return;
    event.preventDefault();
    event.stopPropagation();
  }
  document.addEventListener("click", check, { capture: true });
}

export async function hold(element, until) {
  element.dataset.held = Number(element.dataset.held ?? 0) + 1;
  await until;
  if (--element.dataset.held === 0) delete element.dataset.held;
}

/** Do a control's work, and then bring the view up to date. */
export function act(control, work, refused = (error) => say(error.message, { isWarning: true })) {
  const done = Promise.resolve().then(work).catch(refused).then(refresh);
  return hold(control.closest(".item") ?? control, done);
}

/** Make a change, and show the server's account of it. Resolves to what was changed. */
export async function change(name, fields) {
  const refocus = wayBackTo(document.activeElement.closest(".item"));
  const { message, result, undo, is_warning: isWarning } = await call(name, fields);
  say(message, { isWarning, undo: undo && (() => takeBack(undo, refocus)) });
  return result;
}

/** The focus has moved on to the next item, which the next key is not meant for. */
async function takeBack([name, fields], refocus) {
  await change(name, fields);
  await refresh();
  if (document.activeElement.matches("body, h1, .item")) refocus(); // A control may be in use.
}

/** A warning stays until it is closed or replaced. */
export function say(message, { undo, isWarning = false } = {}) {
  const place = document.getElementById("toast");
  const clear = () => place.replaceChildren();
  const onclick = () => act(document.body, undo); // It may change any item, so all are held.
  place.replaceChildren(
    h(
      isWarning ? "p.warning" : "p",
      h("span", sentence(message)),
      undo && h("button", { onclick, "data-key": "u" }, "Undo"),
      isWarning && h("button", { onclick: clear }, "Close"),
    ),
  );
  clearTimeout(messageTimer);
  if (!isWarning) messageTimer = setTimeout(clear, undo ? UNDO_MS : MESSAGE_MS);
}
