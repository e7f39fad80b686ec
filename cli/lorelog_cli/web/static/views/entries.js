// Searching, listing and adding entries.

import { call } from "../api.js";
import { h, reconcile } from "../dom.js";
import { refresh } from "../live.js";
import { composer } from "../parts/composer.js";
import { entryItem } from "../parts/entry.js";
import { button, input, segments } from "../parts/forms.js";
import { Listing, view } from "../parts/listing.js";
import { sentence } from "../words.js";

const KINDS = { all: {}, team: { scope: "team" }, me: { scope: "me" }, pinned: { pinned: true } };
const NOTHING_YET = {
  title: "Nothing is remembered yet",
  hint: "Add a line above, connect your agents with `lorelog setup`, or bring notes with `lorelog import`",
};
const NO_MATCH = { title: "Nothing matches", hint: "Try other words, or fewer filters" };

const labels = new Map(); // the tag, repository and author that the list is narrowed to
const search = input({
  id: "search",
  type: "search",
  "aria-label": "Search",
  placeholder: "Search by meaning or keyword",
});
const finder = h(
  "form.finder",
  { role: "search", oninput: refresh, onsubmit: goToResults },
  h("div.search", search, h("kbd", { "aria-hidden": "true" }, "/")),
  segments("kind", "Show", { all: "All", team: "Team", me: "Only me", pinned: "Pinned" }, "all"),
);
const chips = h("div.chips");
const notice = h("p.note");
const listing = new Listing("ul.rows", (entry) => entryItem(entry, narrow));

export const element = view(
  "Memory",
  "What you, your team and your agents know.",
  finder,
  chips,
  composer(showNewest),
  notice,
  listing.element,
);

export async function update() {
  const only = { ...KINDS[finder.elements.kind.value], ...Object.fromEntries(labels) };
  const asked = { query: search.value.trim(), ...only };
  const found = await call("entries", { ...asked, page: listing.pageOf(JSON.stringify(asked)) });
  listing.show(found, asked.query || Object.keys(only).length ? NO_MATCH : NOTHING_YET);
  notice.replaceChildren(...(found.notice ? sentence(found.notice) : []));
}

function goToResults(event) {
  event.preventDefault();
  listing.list.firstChild?.focus();
}

function narrow(filter, value) {
  if (value) labels.set(filter, value);
  else labels.delete(filter);
  showChips();
  refresh();
}

function showChips() {
  const chip = ([filter, value]) =>
    button("button.chip", `${filter}: ${value} ×`, () => narrow(filter, null), {
      "aria-label": `Stop filtering by ${filter} ${value}`,
    });
  reconcile(chips, [...labels], chip, ([filter]) => filter);
}

/** So that an entry just added is in sight. */
function showNewest() {
  finder.reset();
  labels.clear();
  showChips();
  listing.page = 0;
}
