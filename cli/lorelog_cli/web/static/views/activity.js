// What has changed lately and by whom, with people and agents told apart.

import { call } from "../api.js";
import { h, reconcile } from "../dom.js";
import { refresh } from "../live.js";
import { button, segments } from "../parts/forms.js";
import { Listing, item, view } from "../parts/listing.js";
import { badge, byline, entryAddress, minute, weekday } from "../words.js";

const NONE = { title: "Nothing has changed", hint: "Try a longer time, or everyone" };
const PERIODS = { "1d": "24 hours", "7d": "7 days", "30d": "30 days" };
const DOERS = { everyone: "Everyone", people: "People", agents: "Agents" };
const VERBS = { unretired: "brought back" };
const TONES = { retired: "warning", disputed: "warning", forgot: "danger" };

const verb = (action) => VERBS[action] ?? action;

export function open({ kept }) {
  const asked = (kept.asked ??= { since: "7d", by: "everyone", actor: null });
  const keyOf = ({ id, action, at, device }) => `${id} ${action} ${at} ${device}`;
  const listing = new Listing("ul.events", { draw: eventItem, kept, keyOf });
  const actors = h("div.actors", { role: "group", "aria-label": "Who made the changes" });

  function choose(changes) {
    Object.assign(asked, changes);
    refresh();
  }

  function actorButton({ author, agent, counts, isChosen }) {
    const did = Object.entries(counts).map(([what, n]) => `${verb(what)} ${n.toLocaleString()}`);
    const label = [h("span.who", who({ author, agent })), h("span.note", did.join(", "))];
    const onclick = () => choose({ actor: isChosen ? null : [author, agent] });
    return button("button.actor", label, onclick, { "aria-pressed": String(isChosen) });
  }

  async function load(fields) {
    const found = await call("activity", fields);
    const days = found.items.map(({ at }) => weekday(at));
    const items = found.items.map((event, place) => ({
      ...event,
      day: days[place] !== days[place - 1] && days[place],
    }));
    return { ...found, items };
  }

  async function update() {
    const found = await listing.update(load, { ...asked }, NONE);
    const keyOf = ({ author, agent }) => JSON.stringify([author, agent]);
    const chosen = JSON.stringify(asked.actor);
    const all = (found.actors ?? []).map((one) => ({ ...one, isChosen: keyOf(one) === chosen }));
    reconcile(actors, all, actorButton, keyOf);
  }

  const choices = h(
    "form.choices",
    { onchange: ({ target }) => choose({ [target.name]: target.value, actor: null }) },
    segments("by", "By", DOERS, asked.by),
    segments("since", "In the last", PERIODS, asked.since),
  );
  const lead = "What has changed lately, and by whom. Each entry is shown as it is now.";
  return { element: view("Activity", lead, choices, actors, listing.element), update };
}

function who({ author, agent }) {
  const person = h("bdi", author);
  return agent ? [badge(agent, "agent"), " for ", person] : h("strong", person);
}

function eventItem(event) {
  const { id, action, text, reason, replaced_by: successor } = event;
  return item(
    "li",
    event.day && h("h2", event.day),
    h(
      "div.event",
      h("span.note", minute(event.at)),
      h(
        "div",
        byline(
          h("span", who(event), " ", h(`span.verb.${TONES[action] ?? "plain"}`, verb(action))),
          event.scope === "me" && badge("Only me"),
          event.is_edited_since && badge("Edited since"),
          successor && h("a", { href: entryAddress(successor) }, "What takes its place"),
        ),
        text
          ? h("p.text", h("a.title", { href: entryAddress(id), "data-key": "o" }, text))
          : h("p.note", "An entry, which is erased with its history."),
        reason && h("p.note.text", `Reason: ${reason}`),
      ),
    ),
  );
}
