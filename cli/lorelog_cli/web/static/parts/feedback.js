// Asking before something that cannot be undone, and saying how an action went.

import { call } from "../api.js";
import { h } from "../dom.js";
import { refresh } from "../live.js";
import { clipped, sentence } from "../words.js";

const TOAST_MS = 4000;
const QUOTED_CHARS = 400;

let toastTimer;
let isLookingUpAuthors = false;

/** A refusal stays until it is dismissed or replaced. */
export function toast(message, { stays = false } = {}) {
  const place = document.getElementById("toast");
  const clear = () => place.replaceChildren();
  const close = stays && h("button.quiet", { onclick: clear }, "Close");
  place.replaceChildren(h("p", { "data-stays": stays }, h("span", sentence(message)), close));
  clearTimeout(toastTimer);
  if (!stays) toastTimer = setTimeout(clear, TOAST_MS);
}

/** Wait for a call that changes something, and say how it went. True if it succeeded. */
export async function attempt(change, done) {
  try {
    const notice = (await change)?.notice;
    toast(notice ?? done, { stays: Boolean(notice) });
    return true;
  } catch (error) {
    toast(error.message, { stays: true });
    return false;
  } finally {
    refresh();
  }
}

/** Resolves to whether the user agreed. Cancel has the focus, so a stray Enter does no harm. */
export function confirm({ question, quote, consequence, action, isDestructive }) {
  const answer = (value) => () => dialog.close(value);
  const dialog = h(
    "dialog",
    { "aria-label": question },
    h("h2", question),
    h("blockquote.text", { tabindex: -1 }, clipped(quote, QUOTED_CHARS)),
    h("p.note", consequence),
    h(
      "div.buttons",
      h("button", { autofocus: true, onclick: answer("") }, "Cancel"),
      h(isDestructive ? "button.danger" : "button.primary", { onclick: answer("yes") }, action),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    }),
  );
}

/** It names the teammates who wrote the entry, or the same words in one that shows as this. */
export async function confirmForgetting(entry) {
  if (isLookingUpAuthors) return false; // the second half of a double click
  isLookingUpAuthors = true;
  let authors;
  try {
    authors = await call("other-authors", { id: entry.id });
  } catch (error) {
    toast(error.message, { stays: true });
    return false;
  } finally {
    isLookingUpAuthors = false;
  }
  const whose = authors.length ? `This was written by ${authors.join(", ")}. ` : "";
  const where = entry.scope === "me" ? "your other devices" : "every teammate's device";
  return confirm({
    question: authors.length ? "Forget a teammate's entry?" : "Forget this entry?",
    quote: entry.text,
    consequence: `${whose}It is erased with its history, here now and on ${where} at the next sync. There is no undo.`,
    action: "Forget",
    isDestructive: true,
  });
}
