// One entry, with what can be done to it.

import { call } from "../api.js";
import { h } from "../dom.js";
import { byline, day } from "../words.js";
import { edit } from "./editor.js";
import { attempt, confirm, confirmForgetting } from "./feedback.js";
import { button } from "./forms.js";
import { item } from "./listing.js";

/** With `narrow`, the entry is one of many: its labels filter the list, and it links to its history. */
export function entryItem(entry, narrow) {
  const { id, seen } = entry;
  const label = (filter, value, text = value) =>
    value &&
    (narrow
      ? button("button.link", text, () => narrow(filter, value), {
          title: `Show only this ${filter}`,
        })
      : text);

  async function share() {
    const agreed = await confirm({
      question: "Share this with the team?",
      quote: entry.text,
      consequence: "Every member and their agents can then read, edit and forget it.",
      action: "Share",
    });
    if (agreed) attempt(call("share", { id, seen }), "Shared with the team");
  }

  async function forget() {
    if (await confirmForgetting(entry)) attempt(call("forget", { id, seen }), "Forgotten");
  }

  function pin() {
    attempt(call("pin", { id, pinned: !entry.pinned }), entry.pinned ? "Unpinned" : "Pinned");
  }

  const writer = "last_agent" in entry ? entry.last_agent : entry.agent;
  const element = item(
    "li.entry",
    h("p.text", entry.text),
    h(
      "div.about",
      byline(
        entry.scope === "me" ? h("span.badge", "Only me") : h("span.badge.team", "Team"),
        entry.pinned && h("span.badge", "Pinned"),
        entry.contested && h("a.badge.warning", { href: "#/contested" }, "Contested"),
        entry.retired && h("span.badge.warning", "Retired"),
        entry.disputes && h("span.badge.warning", "Disputed"),
        entry.missing_paths.map((path) => h("span.badge.warning", missing(entry, path))),
        h("span", label("author", entry.author), writer && ` with ${writer}`),
        day(entry.updated_at),
        label("repo", entry.repo),
        entry.tags.map((tag) => label("tag", tag, `#${tag}`)),
      ),
      h(
        "div.actions",
        button("button.quiet", "Edit", () => edit(element, entry), { "data-key": "e" }),
        button("button.quiet", entry.pinned ? "Unpin" : "Pin", pin),
        entry.scope === "me" && button("button.quiet", "Share", share),
        narrow && h("a.quiet", { href: `#/history/${id}`, "data-key": "o" }, "History"),
        button("button.quiet", "Forget", forget, { "data-key": "x" }),
      ),
    ),
  );
  return element;
}

function missing(entry, path) {
  const renamed = entry.renamed_paths?.[path];
  return renamed ? `${path} is now ${renamed}` : `${path} is missing`;
}
