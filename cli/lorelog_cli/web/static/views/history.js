// One entry whole, and every version of it.

import { call } from "../api.js";
import { h, reconcileOne } from "../dom.js";
import { edit } from "../parts/editor.js";
import { entryItem } from "../parts/entry.js";
import { button } from "../parts/forms.js";
import { Listing, item, view } from "../parts/listing.js";
import { byline, facts, moment } from "../words.js";

const GONE = { title: "This entry is gone", hint: "It has been forgotten, with all its versions" };

let entry;
const current = h("ul.rows");
const details = h("div");
const listing = new Listing("ol.timeline", versionItem);

export const element = view(
  "History",
  h("a", { href: "#/entries" }, "Back to all memories"),
  current,
  details,
  listing.element,
);

export async function update(id) {
  const found = await call("history", { id, page: listing.pageOf(id) }).catch((error) => {
    if (error.isGone) return { items: [] };
    throw error;
  });
  entry = found.entry;
  reconcileOne(current, entry, (shown) => entryItem(shown));
  reconcileOne(details, entry, detailsOf);
  const items = found.items.map((version) => ({
    ...version,
    isCurrent: version.text === entry.text,
  }));
  listing.show({ ...found, items }, GONE);
}

function detailsOf({ id, author, device, namespace, session, expires_at: expires, metadata }) {
  return h(
    "div.details",
    facts([
      ["Id", h("code", id)],
      ["Added by", `${author} on ${device}`],
      ["Namespace", namespace],
      ["Session", session],
      ["Expires", expires && moment(expires)],
      ...Object.entries(metadata).map(([key, value]) => [
        key,
        typeof value === "string" ? value : JSON.stringify(value),
      ]),
    ]),
    h("h2", "Versions"),
  );
}

function versionItem(version) {
  const restore = () => edit(current.querySelector(".item"), entry, version.text);
  return item(
    "li",
    h(
      "div.about",
      byline(
        h("strong", ["First written", "Edited"][version.parents.length] ?? "Merged"),
        `${version.author} on ${version.device}${version.agent ? ` with ${version.agent}` : ""}`,
        moment(version.written_at),
        version.scope !== entry.scope && "from before it was shared; only you have it",
        version.pinned && "pinned",
        version.tags.map((tag) => `#${tag}`),
      ),
      !version.isCurrent && button("button.quiet", "Use this text", restore),
    ),
    h("p.text", version.text),
  );
}
