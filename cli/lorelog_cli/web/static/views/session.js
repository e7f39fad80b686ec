// One session's prompts, tool calls and replies.

import { call } from "../api.js";
import { h, reconcileOne } from "../dom.js";
import { Listing, item, view } from "../parts/listing.js";
import { sessionItem } from "../parts/session.js";
import { byline, clock } from "../words.js";

const GONE = {
  title: "This session is gone",
  hint: "It has been forgotten, or was not captured on this computer",
};
const KINDS = { start: "Started", prompt: "You", reply: "Agent", tool: "Tool", end: "Ended" };

const summary = h("ul.rows");
const listing = new Listing("ol.timeline", eventItem, (_, place) => place);

export const element = view(
  "Session",
  h("a", { href: "#/sessions" }, "Back to all sessions"),
  summary,
  listing.element,
);

export async function update(id) {
  const found = await call("session", { id, page: listing.pageOf(id) }).catch((error) => {
    if (error.isGone) return { items: [] };
    throw error;
  });
  reconcileOne(summary, found.session, (session) => sessionItem(session, { isLinked: false }));
  listing.show(found, GONE);
}

function eventItem({ kind, at, text, tool, summary, duration_ms: duration, success }) {
  const isTurn = kind === "prompt" || kind === "reply";
  return item(
    kind === "prompt" ? "li.prompt" : "li",
    byline(
      h("strong", tool ?? KINDS[kind]),
      clock(at),
      duration !== null && `${duration.toLocaleString()} ms`,
      success === false && h("span.badge.warning", "Failed"),
    ),
    summary && h("p.text", h("code", summary)),
    isTurn &&
      (text ? h("p.text", text) : h("p.note", "The text was not recorded, or has been erased.")),
  );
}
