// Changing an entry in place, without overwriting a version that the user has not seen.

import { change } from "../actions.js";
import { call } from "../api.js";
import { h } from "../dom.js";
import { refresh } from "../live.js";
import { button, form, input, labelled, tagsIn, textarea } from "./forms.js";

/** A list has only the start of a long entry. */
export const whole = (entry) => (entry.is_clipped ? call("entry", { id: entry.id }) : entry);

export const stillExists = ({ id }) =>
  call("entry", { id }).then(
    () => true,
    (error) => !error.isGone,
  );

/**
 * Returns a function that makes a change. If the entry has changed meanwhile, that shows how it is
 * now, and a second try goes ahead. `fieldsFor` is given the entry as the user last saw it.
 */
export function saver(entry, name, fieldsFor) {
  let known = entry;
  return async () => {
    try {
      await change(name, { id: known.id, seen: known.seen, ...fieldsFor(known) });
    } catch (error) {
      if (!error.isStale) throw error;
      known = await call("entry", { id: known.id });
      const whose = known.scope === entry.scope ? "" : ", and is now the team's";
      error.message = `This entry has changed meanwhile${whose}. Its text is below. To go ahead with your change, submit it again`;
      error.detail = h("blockquote.text", known.text);
      throw error;
    }
  };
}

/** Show a form in place of an item's text and actions, until it is submitted or cancelled. */
export function overlay(item, { note, text, controls, verb, submit, focus = text }) {
  function close() {
    delete item.dataset.typing;
    if (editor.contains(document.activeElement)) item.focus();
    editor.remove();
    refresh();
  }
  const editor = form(
    text ? "form.editor.rewords" : "form.editor",
    () => submit().then(close),
    note && h("p.note", note),
    text,
    h("div.controls", controls, button("button", "Cancel", close), h("button.primary", verb)),
  );
  editor.addEventListener("keydown", (event) => {
    if (event.key !== "Escape" || event.isComposing) return;
    event.preventDefault();
    close();
  });
  item.dataset.typing = "";
  item.append(editor);
  focus.focus();
  focus.setSelectionRange(focus === text ? text.value.length : 0, focus.value.length);
}

export async function edit(item, shown) {
  const entry = await whole(shown);
  const text = textarea({ "aria-label": "Text" }, entry.text);
  const untouched = text.value; // not the entry's text, since a field changes line endings
  const tags = input({ placeholder: "With commas between", value: entry.tags.join(", ") });

  function changes(known) {
    const [before, now] = [tagsIn(tags.defaultValue), tagsIn(tags.value)];
    return {
      text: text.value === untouched && known.text === entry.text ? null : text.value,
      tags: now.filter((tag) => !before.includes(tag)),
      untag: entry.tags.filter((tag) => !tagsIn(tag).every((part) => now.includes(part))),
    };
  }
  const submit = saver(entry, "edit", changes);
  overlay(item, { text, controls: labelled("Tags", tags), verb: "Save", submit });
}

export async function replace(item, shown) {
  const entry = await whole(shown);
  const text = textarea({ "aria-label": "What holds now" }, entry.text);
  overlay(item, {
    note: "Write what holds now. The old entry is retired, and leads to the new one.",
    text,
    verb: "Replace",
    submit: saver(entry, "replace", () => ({ text: text.value })),
  });
}

export function move(item, entry) {
  const repo = input({
    list: "repositories",
    placeholder: "None: it holds everywhere",
    value: entry.repo,
  });
  const submit = saver(entry, "edit", () => ({ repo: repo.value }));
  overlay(item, { controls: labelled("Repository", repo), focus: repo, verb: "Move", submit });
}

export function retireWithReason(item, entry) {
  const reason = input({ placeholder: "Why it no longer holds" });
  const submit = saver(entry, "retire", () => ({ reason: reason.value }));
  overlay(item, { controls: labelled("Reason", reason), focus: reason, verb: "Retire", submit });
}
