// Entries of which a line was changed in two ways at once, and those that an agent disputes.

import { change } from "../actions.js";
import { call } from "../api.js";
import { h } from "../dom.js";
import { saver, stillExists } from "../parts/editor.js";
import { seen } from "../parts/entry.js";
import { action, form, textarea } from "../parts/forms.js";
import { Listing, item, view } from "../parts/listing.js";
import { marks } from "../parts/marks.js";
import { actor, byline, compared, entryAddress, moment } from "../words.js";

const NONE = {
  title: "Nothing is contested",
  hint: "An entry waits here when two devices change the same line before they sync, or when an agent objects to one that is pinned or confirmed",
};

export function open({ kept }) {
  const draw = (entry) => (entry.contested ? contest(entry) : dispute(entry));
  const listing = new Listing("ul.cards", { draw, kept, stillExists });
  return {
    element: view("Contested", "Agents see both sides until someone settles it.", listing.element),
    update: () => listing.update((fields) => call("contested", fields), {}, NONE),
  };
}

const opener = ({ id }) => h("a.quiet", { href: entryAddress(id), "data-key": "o" }, "Open");

function dispute(entry) {
  const objection = (one) =>
    h(
      "div.side",
      byline(h("strong", `Disputed by ${actor(one)}`), moment(one.at)),
      one.proposed_text && h("p.text", compared(one.proposed_text, entry.text)),
      one.reason && h("p.text.note", `Reason: ${one.reason}`),
      !one.proposed_text && h("p.note", "Nothing is proposed in its place."),
    );
  const accept = entry.disputes.some((one) => one.proposed_text)
    ? "Accept the new one"
    : "Retire it";
  return item(
    "li.card",
    byline(h("strong", "Does this still hold?")),
    h(
      "div.sides",
      h("div.side", byline(h("strong", "Now")), h("p.text", entry.text), marks(entry)),
      entry.disputes.map(objection),
    ),
    h(
      "div.controls",
      action("button", "It still holds", () => change("confirm", seen(entry)), "c"),
      action("button", accept, () => change("retire", seen(entry)), "r"),
      opener(entry),
    ),
  );
}

function contest(entry) {
  const lines = entry.conflicts.map(contestedLine);
  const chosen = () => lines.map((line) => line.chosen());
  const save = saver(entry, "edit", () => ({ text: withChoices(entry, chosen()) }));
  const result = h("p.text");
  const preview = h("div.stack", h("p.note", "The entry will say"), h("blockquote", result));
  const settle = h("button.primary", { "data-key": "s" }, "Settle");

  function showChoices() {
    result.textContent = withChoices(entry, chosen());
    settle.disabled = chosen().includes(undefined);
  }

  async function submit() {
    if (settle.disabled) throw new Error("Choose for every line first");
    await save();
    delete shown.dataset.typing;
  }

  const shown = item(
    "li.card",
    byline(h("strong", "Choose a side, or write your own"), entry.repo),
    form(
      "form.stack",
      submit,
      lines.map((line) => line.element),
      preview,
      h("div.controls", settle, opener(entry)),
    ),
  );
  shown.addEventListener("input", ({ target }) => {
    // A mere choice is not worth keeping on show once somebody else has settled the entry.
    if (target.matches("textarea")) shown.dataset.typing = "";
    showChoices();
  });
  showChoices();
  return shown;
}

/** What is typed has a field of its own, so that looking at a side does not wipe it. */
function contestedLine(claims, number) {
  const radio = (attributes) =>
    h("input", { type: "radio", name: `line-${number}`, ...attributes });
  const radios = claims.map(() => radio());
  const mine = radio({ "aria-label": "Your own words" });
  const own = textarea({
    "aria-label": `Your own words for line ${number + 1}`,
    placeholder: "Or your own words",
    oninput: () => (mine.checked = true),
  });
  const element = h(
    "div.stack",
    { role: "radiogroup", "aria-label": `Contested line ${number + 1}` },
    h(
      "div.sides",
      claims.map((claim, place) =>
        h(
          "label.side",
          h("span.byline", radios[place], h("bdi", `${claim.author} on ${claim.device}`)),
          h("span.text", compared(claim.text, claims.at(place - 1).text)),
        ),
      ),
    ),
    h("div.own", mine, own),
  );
  const chosen = () =>
    mine.checked ? own.value || undefined : claims[radios.findIndex((one) => one.checked)]?.text;
  return { element, chosen };
}

/** The text with each choice in place of a conflict's claims, which are on adjacent lines. */
function withChoices({ text, conflicts }, chosen) {
  const lines = text.split("\n");
  for (const [number, claims] of [...conflicts.entries()].reverse()) {
    const count = claims.flatMap((claim) => claim.text.split("\n")).length;
    lines.splice(claims[0].line, count, chosen[number] ?? "…");
  }
  return lines.join("\n");
}
