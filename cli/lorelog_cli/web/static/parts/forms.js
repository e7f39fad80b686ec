// Fields, buttons and forms.

import { act, hold } from "../actions.js";
import { h } from "../dom.js";
import { sentence } from "../words.js";

// A browser would keep what is typed for its suggestions, and may send it away to check the spelling.
const PRIVATE = { autocomplete: "off", spellcheck: "false" };

export function input(attributes) {
  return h("input", { ...PRIVATE, ...attributes });
}

export function labelled(label, field) {
  return h("label", h("span.note", label), field);
}

/** A field that grows with its text. Enter submits its form, and Shift+Enter starts a new line. */
export function textarea(attributes, text = "") {
  const field = h("textarea", { rows: 1, dir: "auto", ...PRIVATE, ...attributes });
  field.value = text;
  field.rows = Math.min(text.split("\n").length, 12); // for browsers without `field-sizing`
  field.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    if (field.value && !event.repeat) field.form.requestSubmit();
  });
  return field;
}

/** Tags have commas between them, or are written as the page shows them: `#ops #db`. */
export const tagsIn = (text) =>
  text
    .split(/,|\s+(?=#)/)
    .map((tag) => tag.trim().replace(/^#/, ""))
    .filter(Boolean);

/** A form that shows a refusal beside what was typed. */
export function form(name, submit, ...children) {
  const problem = h("div.problem", { role: "alert" });
  const refused = (error) => problem.append(h("p", sentence(error.message)), error.detail ?? "");
  function onsubmit(event) {
    event.preventDefault();
    if ("held" in event.target.dataset) return;
    problem.replaceChildren();
    hold(event.target, act(event.target, submit, refused));
  }
  return h(name, { onsubmit }, children, problem);
}

/** A button that changes only what the page shows. */
export function button(name, label, onclick, attributes = {}) {
  return h(name, { type: "button", onclick, ...attributes }, label);
}

/** A button whose work asks the server. `key` is its shortcut. */
export function action(name, label, work, key) {
  const onclick = ({ currentTarget }) => act(currentTarget, work);
  return button(name, label, onclick, { "data-key": key, "aria-keyshortcuts": key });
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

/** Controls that are needed less often. Their shortcuts work while it is closed too. */
export function menu(label, ...controls) {
  function close() {
    element.open = false;
    if (element.contains(document.activeElement)) element.closest(".item").focus();
  }
  const element = h(
    "details.more",
    {
      onfocusout: ({ relatedTarget }) => (element.open &&= element.contains(relatedTarget)),
      onkeydown: ({ key }) => key === "Escape" && close(),
    },
    h("summary.quiet", label),
    h("div.menu", { tabindex: -1, onclick: close }, controls),
  );
  return element;
}
