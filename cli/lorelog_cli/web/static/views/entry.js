// One entry whole, and every version of it.

import { change } from "../actions.js";
import { call } from "../api.js";
import { h, reconcileOne } from "../dom.js";
import { entryItem, seen } from "../parts/entry.js";
import { action } from "../parts/forms.js";
import { Listing, item, view } from "../parts/listing.js";
import { ask } from "../parts/questions.js";
import { actor, byline, counted, facts, moment, sessionAddress } from "../words.js";

const GONE = { title: "There is no such entry" };

export function open({ id }) {
  const current = h("ul.rows.subject");
  const details = h("div");
  const listing = new Listing("ol.timeline", { draw: versionItem });

  async function load(fields) {
    const found = await call("history", fields);
    const { entry } = found;
    const items = found.items.map((version) => ({
      ...version,
      wasPersonal: version.scope !== entry.scope,
      restores: version.text !== entry.text && !entry.retired && seen(entry),
    }));
    return { ...found, items };
  }

  async function update() {
    const { entry } = await listing.update(load, { id }, GONE);
    reconcileOne(current, entry, (shown) => entryItem(shown));
    reconcileOne(details, entry, detailsOf);
  }

  const back = h("a", { href: "#/entries" }, "Back to all memories");
  return { element: view("Entry", back, current, details, listing.element), update };
}

function detailsOf(entry) {
  const { session, times_given: given } = entry;
  return h(
    "div.details",
    facts([
      ["Added", [`by ${actor(entry)} on ${entry.device}, `, moment(entry.created_at)]],
      ["Given to agents", `${given ? counted(given, "time") : "never"}, on this computer`],
      ["Repository", entry.repo ?? "none: it holds everywhere"],
      ["Namespace", entry.namespace],
      ["Session", session && h("a", { href: sessionAddress(session) }, session)],
      ["Imported from", entry.source],
      ["Id", h("code", entry.id)],
      ...Object.entries(entry.metadata).map(([key, value]) => [
        key,
        typeof value === "string" ? value : JSON.stringify(value),
      ]),
    ]),
    h("h2", "History"),
  );
}

function versionItem(version) {
  const { restores, text } = version;
  const restore = () => change("edit", { ...restores, text });
  return item(
    "li",
    h(
      "div.about",
      byline(
        h("strong", ["First written", "Edited"][version.parents.length] ?? "Merged"),
        `by ${actor(version)} on ${version.device}`,
        moment(version.written_at),
        version.wasPersonal && "from before it was shared; only you have it",
        version.pinned && "pinned",
        version.tags.map((tag) => `#${tag}`),
      ),
      restores &&
        action(
          "button.quiet",
          "Use this text",
          version.wasPersonal ? () => publish(version) : restore,
        ),
    ),
    h("p.text", text),
  );
}

/** The team has never seen a version from before the entry was shared. */
async function publish({ restores, text }) {
  const agreed = await ask({
    question: "Give this earlier text to the team?",
    quote: text,
    consequence: "It is from before the entry was shared, so only you have it so far.",
    action: "Use this text",
  });
  if (agreed) await change("edit", { ...restores, text });
}
