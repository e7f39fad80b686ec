// Suggested memories, and requests to edit, retire or forget.

import { change } from "../actions.js";
import { call } from "../api.js";
import { h, reconcileOne } from "../dom.js";
import { theTeam } from "../overview.js";
import { overlay } from "../parts/editor.js";
import { action, segments, textarea } from "../parts/forms.js";
import { Listing, item, view } from "../parts/listing.js";
import { marks } from "../parts/marks.js";
import { askToForget } from "../parts/questions.js";
import {
  badge,
  byline,
  capitalised,
  compared,
  counted,
  facts,
  moment,
  sentence,
  sessionAddress,
} from "../words.js";

const NONE = {
  title: "No draft waits",
  hint: "Tell an agent “Remember this: …”, or turn on “Find memories in prompts” in the settings",
};
const SOURCES = {
  agent: "Suggested by an agent",
  plugin: "Suggested by a plugin",
  prompt: "You asked to remember this",
  extraction: "Found in what you typed",
  lesson: "A lesson from your sessions",
  workspace: "A lesson from your uploads to the workspace",
};
const REQUESTS = { edit: "Approve the edit", retire: "Retire it", forget: "Forget it" };

export function open({ kept }) {
  const listing = new Listing("ul.cards", { draw: card, kept });
  const extractor = h("div");

  async function update() {
    const found = await listing.update((fields) => call("drafts", fields), {}, NONE);
    reconcileOne(extractor, found.remote_extractor, extractorState);
  }

  const lead = "Nothing here is recalled or synced until you approve it.";
  return { element: view("Drafts", lead, extractor, listing.element), update };
}

/** It is always there while prompts are sent, so that it seldom moves the cards. */
function extractorState({ prompts, failure, mode }) {
  const waiting = prompts ? `It has yet to answer ${counted(prompts, "prompt")}.` : "";
  const turnOff = () => change("set", { name: "extract", value: "off", seen: mode });
  return h(
    failure ? "div.status.warning" : "div.status",
    failure
      ? h("p", "The remote extractor is failing: ", sentence(failure), ` ${waiting}`)
      : h("p", `What you type to agents is sent to a remote extractor. ${waiting}`),
    action("button", "Turn it off", turnOff),
  );
}

function card(draft) {
  const { id, entry } = draft;
  const offered = approvals(draft);
  const details = {
    ...draft.details,
    ...(draft.expires_at && { expires: moment(draft.expires_at) }),
  };
  const refusals = new Set(draft.audiences.map(({ refusal }) => refusal).filter(Boolean));

  async function approve({ team }) {
    if (draft.kind === "forget" && !(await askToForget(entry))) return;
    await change("approve", { id, team });
  }

  const shown = item(
    "li.card",
    heading(draft),
    entry
      ? h(
          "div.sides",
          side("Now", compared(entry.text, draft.text), marks(entry)),
          draft.text && side("Would become", compared(draft.text, entry.text)),
        )
      : h("p.text.large", draft.text),
    draft.evidence
      .filter(({ quote }) => quote !== draft.text)
      .map(({ quote }) => h("blockquote.text.evidence", quote)),
    facts(Object.entries(details).map(([label, value]) => [capitalised(label), value])),
    draft.is_stale &&
      h("p.banner", "The entry has changed since this was asked, so it can only be dismissed."),
    [...refusals].map((refusal) => h("p.banner", sentence(refusal))),
    h(
      "div.controls",
      offered.map((one) =>
        action(one.isDefault ? "button.primary" : "button", one.label, () => approve(one), one.key),
      ),
      draft.text &&
        offered.length > 0 &&
        action("button.quiet", "Reword", () => reword(shown, draft, offered), "e"),
      action("button.quiet", "Dismiss", () => change("dismiss", { id }), "d"),
    ),
  );
  return shown;
}

function heading({ kind, source, entry, agent, sessions, is_for_team, created_at: at }) {
  const asker = source === "file" ? "The memory file" : "An agent";
  return byline(
    h("strong", entry ? `${asker} asks to ${kind} this entry` : SOURCES[source]),
    agent && badge(agent, "agent"),
    is_for_team && badge("Meant for the team", "team"),
    moment(at),
    sessions.map((id, place) =>
      h(
        "a",
        { href: sessionAddress(id), "data-key": "o" },
        place ? "and this one" : "From this session",
      ),
    ),
  );
}

/** The ways of approving that will not be refused. The default is the one that was suggested. */
function approvals({ kind, entry, is_stale: isStale, is_for_team: isForTeam, audiences }) {
  if (entry)
    return isStale ? [] : [{ label: REQUESTS[kind], key: "a", isDefault: kind !== "forget" }];
  const allowed = audiences.filter(({ refusal }) => !refusal);
  return allowed.map(({ is_team: team, team: name }) => {
    const audience = team ? theTeam(name) : "me";
    const isDefault = allowed.length === 1 || team === isForTeam;
    return { label: `Approve for ${audience}`, audience, key: team ? "t" : "a", team, isDefault };
  });
}

/** Enter approves it for the audience that is on show. */
function reword(shown, draft, offered) {
  const text = textarea({ "aria-label": "Wording" }, draft.text);
  const choices = Object.fromEntries(offered.map(({ key, audience }) => [key, `For ${audience}`]));
  const preset = offered.find((one) => one.isDefault).key;
  const audience = !draft.entry && segments("audience", "Who sees it", choices, preset);

  function submit() {
    const team = text.form.elements.audience?.value === "t";
    return change("approve", { id: draft.id, team, text: text.value });
  }
  overlay(shown, { text, controls: audience, verb: "Approve", submit });
}

function side(label, text, ...more) {
  return h("div.side", byline(h("strong", label)), h("p.text", text), more);
}
