// Guesses at what is outdated or needless, each settled with one key.
//
// Comparing all entries takes a while, so it is done on opening the view and when no card is left.
// In between, a card shows for as long as its entries are as they were.

import { change } from "../actions.js";
import { call } from "../api.js";
import { h } from "../dom.js";
import { seen } from "../parts/entry.js";
import { action } from "../parts/forms.js";
import { Listing, item, showSentence, view } from "../parts/listing.js";
import { files, marks } from "../parts/marks.js";
import { byline, compared, entryAddress } from "../words.js";

const NONE = {
  title: "Nothing to tidy",
  hint: "Duplicates, contradictions and facts about missing files will show here",
};
const TITLES = {
  duplicate: "These seem to say the same",
  contradiction: "The newer one seems to contradict the older",
  "same subject": "The newer one is on the same subject, and may outdate the older",
  "missing file": "It names a file that is missing here",
  "never shown": "No agent on this computer has been given it",
};

export function open() {
  const confirmed = new Set();
  const listing = new Listing("ul.cards", {
    draw: (one) => card(one, () => confirmed.add(one.id)),
  });
  const notice = h("p.note");
  let found;

  async function standing() {
    const entries = (finding) => finding.sides.map(({ entry }) => entry);
    const now = await call("marks", { ids: found.items.flatMap(entries).map(({ id }) => id) });
    const isUnchanged = (entry) => now[entry.id] === entry.seen;
    return found.items.filter((one) => !confirmed.has(one.id) && entries(one).every(isUnchanged));
  }

  async function load() {
    const items = found && (await standing());
    if (items?.length) return { items };
    found = await call("tidy");
    return { items: found.items };
  }

  async function update() {
    const isFirst = !found;
    await listing.update(load, {}, NONE);
    const more = found?.has_more && "More follow when these are settled";
    showSentence(notice, [more, found?.notice].filter(Boolean).join("; "));
    if (isFirst && document.activeElement.matches("h1"))
      listing.list.firstChild?.focus({ preventScroll: true });
  }

  const lead = "Guesses at what no longer holds. Retiring loses nothing, and can be undone.";
  return { element: view("Tidy", lead, notice, listing.element), update };
}

/** The first side is the one to retire, if the guess is right. */
function card({ kind, sides }, onConfirmed) {
  const beside = (place) => sides[1 - place] && seen(sides[1 - place].entry);

  function side({ entry, replaced_by }, place) {
    const other = sides[1 - place]?.entry;
    const isOlder = other && new Date(entry.updated_at) < new Date(other.updated_at);
    const retire = () => change("retire", { ...seen(entry), replaced_by, other: beside(place) });
    const label = other ? `Retire the ${isOlder ? "older" : "newer"}` : "Retire it";
    return {
      element: h(
        "div.side",
        other && byline(h("strong", isOlder ? "Older" : "Newer")),
        h(
          "p.text",
          h("a.title", { href: entryAddress(entry.id) }, compared(entry.text, other?.text)),
        ),
        files(entry),
        marks(entry),
      ),
      retire: action(place ? "button" : "button.primary", label, retire, place ? "t" : "r"),
    };
  }

  const keep = () =>
    change("confirm", { ...seen(sides[0].entry), other: beside(0) }).then(onConfirmed);
  const drawn = sides.map(side);
  return item(
    "li.card",
    byline(h("strong", TITLES[kind] ?? kind)),
    h(
      "div.sides",
      drawn.map(({ element }) => element),
    ),
    h(
      "div.controls",
      drawn.map(({ retire }) => retire),
      action("button", sides.length > 1 ? "Both hold" : "It still holds", keep, "c"),
    ),
  );
}
