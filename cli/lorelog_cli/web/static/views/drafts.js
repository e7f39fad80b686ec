// Suggested memories, and requests to edit or forget.

import { call } from "../api.js";
import { h } from "../dom.js";
import { overlay } from "../parts/editor.js";
import { attempt, confirmForgetting, toast } from "../parts/feedback.js";
import { button, form, textarea } from "../parts/forms.js";
import { Listing, item, view } from "../parts/listing.js";
import { byline, capitalised, facts, moment } from "../words.js";

const NONE = {
  title: "No draft waits",
  hint: "Tell an agent “Remember this: …”, or turn on “Find memories in prompts” in the settings",
};
const FOR_ME = { label: "Approve for me", done: "Remembered for you only", isPrimary: true };
const FOR_TEAM = { label: "Approve for the team", done: "Remembered for the team", team: true };
const APPROVALS = {
  remember: [FOR_ME, FOR_TEAM],
  edit: [{ label: "Approve the edit", done: "Edited", isPrimary: true }],
  retire: [{ label: "Retire it", done: "Retired", isPrimary: true }],
  forget: [{ label: "Forget it", done: "Forgotten" }],
};

const listing = new Listing("ul.cards", card);

export const element = view(
  "Drafts",
  "Nothing here is recalled or synced until you approve it.",
  listing.element,
);

export async function update() {
  listing.show(await call("drafts", { page: listing.page }), NONE);
}

function card(draft) {
  const { id, entry } = draft;
  const approvals = draft.is_stale ? [] : APPROVALS[draft.kind];

  async function approve({ team, done }) {
    if (draft.kind === "forget" && !(await confirmForgetting(entry))) return;
    attempt(call("approve", { id, team }), done);
  }

  const shown = item(
    "li.card",
    byline(h("strong", capitalised(draft.title)), moment(draft.created_at)),
    entry
      ? h("div.sides", side("Now", entry.text), draft.text && side("Would become", draft.text))
      : h("p.text.large", draft.text),
    draft.evidence.filter(({ quote }) => quote !== draft.text).map(evidence),
    facts(Object.entries(draft.details)),
    draft.is_stale &&
      h("p.banner", "The entry has changed since this was asked, so it can only be dismissed."),
    h(
      "div.controls",
      approvals.map((approval) =>
        button(styleOf(approval), approval.label, () => approve(approval)),
      ),
      draft.text &&
        !draft.is_stale &&
        button("button.quiet", "Reword", () => reword(shown, draft), { "data-key": "e" }),
      button("button.quiet", "Dismiss", () => attempt(call("dismiss", { id }), "Dismissed")),
    ),
  );
  return shown;
}

function reword(shown, draft) {
  if ("busy" in shown.dataset) return;
  const text = textarea({ "aria-label": "Wording" }, draft.text);
  const approvals = APPROVALS[draft.kind];

  async function submit(place = 0) {
    const { team, done } = approvals[place];
    await call("approve", { id: draft.id, team, text: text.value });
    close();
    toast(done);
  }

  const close = overlay(
    shown,
    form(
      "form.editor",
      submit,
      text,
      h(
        "div.controls",
        approvals.map((approval, place) => h(styleOf(approval), { value: place }, approval.label)),
        button("button.quiet", "Cancel", () => close()),
      ),
    ),
  );
}

function styleOf({ isPrimary }) {
  return isPrimary ? "button.primary" : "button";
}

function side(label, text) {
  return h("div.side", byline(label), h("p.text", text));
}

function evidence({ quote, session }) {
  return h(
    "figure.evidence",
    h("blockquote.text", quote),
    h(
      "figcaption",
      session
        ? h("a", { href: `#/session/${encodeURIComponent(session)}` }, "From this session")
        : "Evidence",
    ),
  );
}
