// Asking before something that cannot be undone.

import { call } from "../api.js";
import { h } from "../dom.js";

/** Resolves to whether the user agreed. Cancel has the focus, so a stray Enter does no harm. */
export function ask({ question, quote, consequence, action, isDestructive }) {
  const answer = (value) => () => dialog.close(value);
  const dialog = h(
    "dialog",
    { "aria-label": question },
    h("h2", question),
    h("blockquote.text", quote),
    h("p.note", consequence),
    h(
      "div.buttons",
      h("button", { autofocus: true, onclick: answer("") }, "Cancel"),
      h(isDestructive ? "button.danger" : "button.primary", { onclick: answer("yes") }, action),
    ),
  );
  document.querySelector("section").append(dialog); // It goes with its view.
  dialog.showModal();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    }),
  );
}

/** It names the teammates who wrote the entry, or the same words in one that shows as this. */
export async function askToForget({ id, team, scope, text, retired }) {
  const authors = await call("other-authors", { id, team });
  const whose = authors.length ? `This was written by ${authors.join(", ")}. ` : "";
  const where = scope === "me" ? "your other devices" : "every teammate's device";
  const instead = retired ? "" : " If it is only out of date, retire it instead.";
  return ask({
    question: authors.length ? "Forget a teammate's entry?" : "Forget this entry?",
    quote: text,
    consequence: `${whose}It is erased with its history, here now and on ${where} at the next sync. There is no undo.${instead}`,
    action: "Forget",
    isDestructive: true,
  });
}
