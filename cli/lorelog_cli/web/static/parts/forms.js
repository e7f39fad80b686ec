// Fields and forms.

import { h } from "../dom.js";
import { refresh } from "../live.js";
import { sentence } from "../words.js";

// A browser would keep what is typed for its suggestions, and may send it away to check the spelling.
const PRIVATE = { autocomplete: "off", spellcheck: "false" };

export function input(attributes) {
  return h("input", { ...PRIVATE, ...attributes });
}

/** A field that grows with its text. Enter submits its form, and Shift+Enter starts a new line. */
export function textarea(attributes, text = "") {
  const field = h("textarea", { rows: 1, dir: "auto", ...PRIVATE, ...attributes });
  field.value = text;
  field.rows = Math.min(text.split("\n").length, 12); // for browsers without `field-sizing`
  field.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    field.form.requestSubmit();
  });
  return field;
}

/** A form that is submitted once at a time, and shows a refusal beside what was typed. */
export function form(name, submit, ...children) {
  const problem = h("div.problem", { role: "alert" });
  let isSubmitting = false;
  async function onsubmit(event) {
    event.preventDefault();
    if (isSubmitting) return;
    isSubmitting = true;
    problem.replaceChildren();
    try {
      await submit(event.submitter?.value);
    } catch (error) {
      problem.append(h("p", sentence(error.message)), error.detail ?? "");
    } finally {
      isSubmitting = false;
      refresh();
    }
  }
  return h(name, { onsubmit }, children, problem);
}

export function button(name, label, onclick, attributes = {}) {
  return h(name, { type: "button", onclick, ...attributes }, label);
}

/** Radio buttons in a row. `choices` maps each value to its label. */
export function segments(name, label, choices, chosen) {
  return h(
    "div.segments",
    { role: "radiogroup", "aria-label": label },
    Object.entries(choices).map(([value, text]) =>
      h("label", h("input", { type: "radio", name, value, checked: value === chosen }), text),
    ),
  );
}
