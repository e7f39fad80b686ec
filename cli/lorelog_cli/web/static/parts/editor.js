// Editing an entry in place, without overwriting a version that the user has not seen.

import { call } from "../api.js";
import { h } from "../dom.js";
import { refresh } from "../live.js";
import { toast } from "./feedback.js";
import { button, form, input, textarea } from "./forms.js";

/** Returns a function that saves changes. After a stale refusal, a second save does overwrite. */
export function saver(entry) {
  let seen = entry.seen;
  return async (changes) => {
    try {
      await call("edit", { id: entry.id, seen, ...changes });
    } catch (error) {
      if (!error.isStale) throw error;
      const now = await call("entry", { id: entry.id });
      seen = now.seen;
      const whose = now.scope === entry.scope ? "" : ", and is now the team's";
      error.message = `This entry has changed meanwhile${whose}. Save again to replace what it says now.`;
      error.detail = h("blockquote.text", now.text);
      throw error;
    }
  };
}

/** Show a form in place of an item's content, until Escape or the function that is returned. */
export function overlay(item, editor) {
  function close() {
    delete item.dataset.busy;
    delete item.dataset.overlaid;
    if (editor.contains(document.activeElement)) item.focus();
    editor.remove();
    refresh();
  }
  editor.addEventListener("keydown", (event) => {
    if (event.key !== "Escape" || event.isComposing) return;
    event.preventDefault();
    close();
  });
  item.dataset.busy = item.dataset.overlaid = "";
  item.append(editor);
  const field = editor.querySelector("textarea");
  field.focus();
  field.setSelectionRange(field.value.length, field.value.length);
  return close;
}

/** `wording` replaces the entry's own text as the start. */
export async function edit(item, shown, wording) {
  if ("busy" in item.dataset) return;
  item.dataset.busy = "";
  let entry = shown;
  try {
    if (shown.is_clipped) entry = await call("entry", { id: shown.id });
  } catch (error) {
    delete item.dataset.busy;
    return toast(error.message, { stays: true });
  }
  const text = textarea({ "aria-label": "Text" }, entry.text);
  const tags = input({ placeholder: "With commas between", value: entry.tags.join(", ") });
  const untouched = text.value; // not the entry's text, since a field changes line endings
  text.value = wording ?? untouched;
  const save = saver(entry);

  async function submit() {
    const before = split(tags.defaultValue);
    const now = split(tags.value);
    await save({
      text: text.value === untouched ? null : text.value,
      tags: now.filter((tag) => !before.includes(tag)),
      untag: entry.tags.filter((tag) => !split(tag).every((part) => now.includes(part))),
    });
    close();
    toast("Saved");
  }

  const close = overlay(
    item,
    form(
      "form.editor",
      submit,
      text,
      h(
        "div.controls",
        h("label", h("span.note", "Tags"), tags),
        button("button", "Cancel", () => close()),
        h("button.primary", "Save"),
      ),
    ),
  );
}

const split = (tags) =>
  tags
    .split(",")
    .map((tag) => tag.trim())
    .filter(Boolean);
