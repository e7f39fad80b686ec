// One session's prompts, tool calls and replies, and the facts that it was given.

import { call } from "../api.js";
import { h, reconcileOne } from "../dom.js";
import { Listing, item, view } from "../parts/listing.js";
import { sessionItem } from "../parts/session.js";
import { badge, byline, capitalised, clock, entryAddress } from "../words.js";

const GONE = { title: "There is no such session on this computer" };
const KINDS = { start: "Started", prompt: "You", reply: "Agent", tool: "Tool", end: "Ended" };

export function open({ id, kept }) {
  const summary = h("ul.rows.subject");
  const draw = (one) => (one.kind === "given" ? givenItem(one) : eventItem(one));
  const listing = new Listing("ol.timeline", { draw, kept, keyOf: (_, place) => place });

  async function update() {
    const { session } = await listing.update((fields) => call("session", fields), { id }, GONE);
    reconcileOne(summary, session, (shown) => sessionItem(shown, { isLinked: false }));
  }

  const back = h("a", { href: "#/sessions" }, "Back to all sessions");
  return { element: view("Session", back, summary, listing.element), update };
}

function eventItem({
  kind,
  at,
  text,
  tool,
  summary,
  duration_ms: duration,
  success,
  is_delegated,
}) {
  const isTurn = kind === "prompt" || kind === "reply";
  return item(
    kind === "prompt" ? "li.prompt" : "li",
    byline(
      h("strong", tool ?? (is_delegated ? "Prompt" : KINDS[kind])),
      clock(at),
      duration !== null && `${duration.toLocaleString()} ms`,
      success === false && badge("Failed", "warning"),
    ),
    summary && h("p.text", h("code", summary)),
    isTurn &&
      (text ? h("p.text", text) : h("p.note", "The text was not recorded, or has been erased.")),
  );
}

function givenItem({ at, reason, file, subagent, facts }) {
  return item(
    "li.given",
    byline(
      h("strong", capitalised(reason)),
      file && h("code", file),
      subagent && `to the subagent ${subagent}`,
      clock(at),
    ),
    h("ul.rows", facts.map(fact)),
  );
}

function fact({ id, text, document, has_changed: hasChanged }) {
  if (!text) return h("li.note", document ? `A section of ${document}` : "An entry that is gone");
  return h(
    "li",
    h("a.title.text", { href: entryAddress(id), "data-key": "o" }, text),
    hasChanged && [" ", badge("Changed since")],
  );
}
