// Searching, listing and adding entries.

import { call } from "../api.js";
import { h } from "../dom.js";
import { composer } from "../parts/composer.js";
import { stillExists } from "../parts/editor.js";
import { entryItem } from "../parts/entry.js";
import { Finder } from "../parts/finder.js";
import { Listing, item, showSentence, view } from "../parts/listing.js";
import { badge, byline, moment, sessionAddress } from "../words.js";

const NOTHING_YET = {
  title: "Nothing is remembered yet",
  hint: "Add a line above, connect your agents with `lorelog setup`, or bring notes with `lorelog import`",
};
const NO_MATCH = { title: "Nothing matches", hint: "Try other words, or fewer filters" };

export function open({ kept }) {
  const finder = (kept.finder ??= new Finder());
  kept.composer ??= composer(() => {
    finder.clear(); // so that the new entry is in sight
    kept.page = 0;
  });
  const draw = (one) =>
    one.excerpt ? excerptItem(one) : entryItem(one, (filter) => finder.narrow(filter));
  const listing = new Listing("ul.rows", { draw, kept, stillExists });
  const notice = h("p.note");

  async function update() {
    const { asked } = finder;
    const ifEmpty = Object.values(asked).some(Boolean) ? NO_MATCH : NOTHING_YET;
    const found = await listing.update((fields) => call("entries", fields), asked, ifEmpty);
    showSentence(notice, found.notice);
  }

  const lead = "What you, your team and your agents know.";
  const parts = [finder.element, kept.composer, notice, listing.element];
  return { element: view("Memory", lead, parts), update };
}

/** Part of a session or of a document. It is what was once said, and no entry. */
function excerptItem({ text, role, session, agent, path, created_at: at }) {
  const origin = session
    ? h("a", { href: sessionAddress(session), "data-key": "o" }, `From a ${role} in a session`)
    : path;
  return item("li", h("p.text", text), byline(badge("Excerpt"), origin, agent, moment(at)));
}
