// Single keys. A control names its own in `data-key`; those in an item apply while it has the focus.

const FIELDS = "input:not([type=radio], [type=checkbox]), textarea, select";
const ENTRY_FIELDS = { "/": "search", n: "new-text" };

export function listenForShortcuts(route) {
  const help = document.getElementById("keys");
  document.getElementById("show-keys").addEventListener("click", () => help.showModal());
  document.getElementById("hide-keys").addEventListener("click", () => help.close());

  document.addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    if (event.defaultPrevented || document.querySelector("dialog[open]")) return;
    const item = target.closest(".item");
    if (target.matches(FIELDS)) {
      if (key !== "Escape") return;
      (item ?? target.closest("section").querySelector("h1")).focus({ preventScroll: true });
    } else if (key in ENTRY_FIELDS) {
      location.hash = "/entries";
      route(); // now, so that the next key already goes into the field
      document.getElementById(ENTRY_FIELDS[key]).select();
    } else if (key === "j" || key === "k") {
      const items = [...document.querySelectorAll("section:not([hidden]) .item")];
      items[item ? items.indexOf(item) + (key === "j" ? 1 : -1) : 0]?.focus();
    } else {
      const selector = `[data-key="${CSS.escape(key)}"]`;
      const control = item?.querySelector(selector) ?? document.querySelector(`header ${selector}`);
      if (!control) return;
      control.click();
    }
    event.preventDefault();
  });
}
