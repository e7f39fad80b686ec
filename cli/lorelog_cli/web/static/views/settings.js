// Every setting. Those that send data elsewhere are shown with the command that changes them.

import { act, change } from "../actions.js";
import { call } from "../api.js";
import { h, reconcile } from "../dom.js";
import { form, input } from "../parts/forms.js";
import { item, view } from "../parts/listing.js";
import { capitalised } from "../words.js";

export function open() {
  const lead =
    "They apply to this computer. What sends data elsewhere is changed only in a terminal.";
  const element = view("Settings", lead);
  const lists = new Map();

  async function update() {
    for (const [group, settings] of Map.groupBy(await call("settings"), (one) => one.group)) {
      if (!lists.has(group)) {
        lists.set(group, h("ul.rows"));
        element.append(h("h2", group), lists.get(group));
      }
      reconcile(lists.get(group), settings, settingItem, (setting) => setting.name);
    }
  }
  return { element, update };
}

function settingItem(setting) {
  const { name, command, variable, value } = setting;
  const isFixed = command || variable;
  const shown = item(
    "li.setting",
    h(
      "div",
      isFixed ? h("p", setting.label) : h("label", { for: `setting-${name}` }, setting.label),
      h("p.note", setting.help),
      variable && h("p.note", h("code", variable), " is set, and overrides this."),
      command && !variable && h("p.note", h("code", command)),
    ),
  );
  const spelled = setting.is_switch ? capitalised(value) : value || "Not set";
  shown.append(isFixed ? h("p.value", spelled) : control(setting, shown));
  return shown;
}

function control({ name, value, choices, is_switch: isSwitch }, shown) {
  const id = `setting-${name}`;
  if (!isSwitch && !choices.length) return textControl(id, name, value, shown);

  /** The control shows only what is stored: it is drawn again once the change is made. */
  function onchange() {
    const wanted = isSwitch ? (field.checked ? "on" : "off") : field.value;
    Object.assign(field, isSwitch ? { checked: value === "on" } : { value });
    act(field, () => change("set", { name, seen: value, value: wanted }));
  }
  const field = isSwitch
    ? h("input", { id, onchange, type: "checkbox", role: "switch", checked: value === "on" })
    : h(
        "select",
        { id, onchange },
        choices.map((one) =>
          h("option", { value: one, selected: one === value }, capitalised(one)),
        ),
      );
  return field;
}

function textControl(id, name, seen, shown) {
  const field = input({ id, value: seen, placeholder: "None" });
  field.addEventListener("input", () => shown.toggleAttribute("data-typing", field.value !== seen));

  async function submit() {
    try {
      field.value = seen = await change("set", { name, seen, value: field.value });
    } catch (error) {
      if (!error.isStale) throw error;
      seen = (await call("settings")).find((setting) => setting.name === name).value;
      throw new Error(`This has meanwhile become “${seen}”. Save again to replace that.`);
    }
    delete shown.dataset.typing;
  }
  return form("form", submit, h("div.controls", field, h("button.primary", "Save")));
}
