// Entries of which a line was changed in two ways at once.

import { call } from "../api.js";
import { h } from "../dom.js";
import { saver } from "../parts/editor.js";
import { toast } from "../parts/feedback.js";
import { form, textarea } from "../parts/forms.js";
import { Listing, item, view } from "../parts/listing.js";
import { byline, day } from "../words.js";

const NONE = {
  title: "Nothing is contested",
  hint: "When two devices change the same line before they sync, both versions wait here",
};

const listing = new Listing("ul.cards", card);

export const element = view(
  "Contested",
  "Agents see both sides until someone settles it.",
  listing.element,
);

export async function update() {
  listing.show(await call("contested", { page: listing.page }), NONE);
}

function card(entry) {
  const result = textarea({}, entry.text);
  const save = saver(entry);
  const chosen = [];

  function sides(claims, line) {
    function choose(claim) {
      chosen[line] = claim.text;
      result.value = withChoices(entry, chosen);
    }
    return h(
      "div.sides",
      { role: "radiogroup", "aria-label": `Contested line ${line + 1}` },
      claims.map((claim) =>
        h(
          "label.side",
          h(
            "span.byline",
            h("input", { type: "radio", name: `line-${line}`, onchange: () => choose(claim) }),
            h("bdi", `${claim.author} on ${claim.device}`),
          ),
          h("span.text", claim.text),
        ),
      ),
    );
  }

  async function submit() {
    await save({ text: result.value });
    delete shown.dataset.busy;
    toast("Settled");
  }

  const shown = item(
    "li.card",
    byline(h("strong", "Choose a side, or write your own"), day(entry.created_at), entry.repo),
    form(
      "form.stack",
      submit,
      entry.conflicts.map(sides),
      h("label.stack", h("span.note", "The entry will say"), result),
      h(
        "div.controls",
        h("button.primary", "Settle"),
        h("a.quiet", { href: `#/history/${entry.id}`, "data-key": "o" }, "History"),
      ),
    ),
  );
  // A mere choice is not worth keeping on show once somebody else has settled the entry.
  result.addEventListener("input", () => (shown.dataset.busy = ""));
  return shown;
}

/** An entry's text has each conflict's claims on adjacent lines, in order. */
function withChoices({ text, conflicts }, chosen) {
  let done = "";
  let rest = `\n${text}\n`;
  conflicts.forEach((claims, line) => {
    const both = claims.map((claim) => claim.text).join("\n");
    const at = rest.indexOf(`\n${both}\n`) + 1;
    done += rest.slice(0, at) + (chosen[line] ?? both);
    rest = rest.slice(at + both.length);
  });
  return (done + rest).slice(1, -1);
}
