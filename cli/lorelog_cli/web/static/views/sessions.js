// The sessions that were captured on this computer.

import { call } from "../api.js";
import { h } from "../dom.js";
import { refresh } from "../live.js";
import { input } from "../parts/forms.js";
import { Listing, view } from "../parts/listing.js";
import { sessionItem } from "../parts/session.js";

const NONE = {
  title: "No session is captured",
  hint: "Run `lorelog setup` to connect your agents",
};
const NO_MATCH = { title: "No session matches", hint: "Try other words, or fewer" };

export function open({ kept }) {
  const draw = (session) => sessionItem(session, { isLinked: true });
  const listing = new Listing("ul.rows", { draw, kept });
  const search = (kept.search ??= input({
    id: "search",
    type: "search",
    "aria-label": "Search",
    placeholder: "Search prompts, replies, agents and repositories",
    oninput: refresh,
  }));

  function update() {
    const query = search.value.trim();
    return listing.update((fields) => call("sessions", fields), { query }, query ? NO_MATCH : NONE);
  }

  async function onsubmit(event) {
    event.preventDefault();
    await refresh();
    listing.list.firstChild?.focus();
  }

  const field = h("div.search", search, h("kbd", { "aria-hidden": "true" }, "/"));
  const finder = h("form.choices", { role: "search", onsubmit }, field);
  const lead = "What agents did on this computer. Sessions are not synced.";
  return { element: view("Sessions", lead, finder, listing.element), update };
}
