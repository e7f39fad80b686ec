// One entry, with what can be done to it.

import { change } from "../actions.js";
import { h } from "../dom.js";
import { theTeam, updateOverview } from "../overview.js";
import { entryAddress } from "../words.js";
import { edit, move, replace, retireWithReason, whole } from "./editor.js";
import { action, menu } from "./forms.js";
import { item } from "./listing.js";
import { files, marks, objections } from "./marks.js";
import { ask, askToForget } from "./questions.js";

/** What binds a change to the entry as it was shown. */
export const seen = ({ id, seen }) => ({ id, seen });

/** With `narrow`, the entry is one of many: its labels filter the list, and it can be opened. */
export function entryItem(entry, narrow) {
  const offer = (label, key, work) => action("button.quiet", label, work, key);
  const changing = (name, fields) => () => change(name, { ...seen(entry), ...fields });
  const editing = (open) => () => open(element, entry);

  async function share() {
    // Just after a switch of teams, the page may not know the team's name yet.
    const [now] = await Promise.all([whole(entry), updateOverview()]);
    const agreed = await ask({
      question: `Share this with ${theTeam()}?`,
      quote: now.text,
      consequence: "Every member and their agents can then read, edit and forget it.",
      action: "Share",
    });
    if (agreed) await change("share", seen(now));
  }

  async function forget() {
    const now = await whole(entry);
    if (await askToForget(now)) await change("forget", seen(now));
  }

  const usual = entry.retired
    ? [offer("Bring back", "r", changing("unretire"))]
    : [
        offer("Edit", "e", editing(edit)),
        offer("Replace", "w", editing(replace)),
        offer("Retire", "r", changing("retire")),
      ];
  const others = [
    !entry.retired && [
      (!entry.confirmed || entry.disputes) && offer("Confirm", "c", changing("confirm")),
      offer(entry.pinned ? "Unpin" : "Pin", "p", changing("edit", { pinned: !entry.pinned })),
      entry.scope === "me" && offer("Share", "s", share),
      offer("Move", "m", editing(move)),
      offer("Retire with a reason", null, editing(retireWithReason)),
    ],
    action("button.quiet.destructive", "Forget", forget, "x"),
  ];
  const open = h("a.quiet", { href: entryAddress(entry.id), "data-key": "o" }, "Open");

  const element = item(
    entry.retired ? "li.entry.retired" : "li.entry",
    h("p.text", entry.text),
    objections(entry),
    files(entry, narrow),
    h(
      "div.about",
      marks(entry, narrow),
      h("div.actions", usual, narrow ? [open, menu("More", others)] : others),
    ),
  );
  return element;
}
