// Single keys. A control names its own in `data-key`; those in an item apply while it has the focus.

const FIELDS = "input:not([type=radio], [type=checkbox]), textarea, select";

export function listenForShortcuts(route) {
  const help = document.getElementById("keys");
  document.getElementById("show-keys").addEventListener("click", () => help.showModal());
  document.getElementById("hide-keys").addEventListener("click", () => help.close());

  /** It is in the Memory view, unless this one has it too. */
  function goToField(id) {
    if (!document.getElementById(id)) {
      location.hash = "/entries";
      route(); // now, so that the next key already goes into the field
    }
    document.getElementById(id).select();
  }

  document.addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
    if (event.defaultPrevented || document.querySelector("dialog[open]")) return;
    const item = target.closest(".item");
    if (target.matches(FIELDS)) {
      if (key !== "Escape") return;
      (item ?? document.querySelector("h1")).focus({ preventScroll: true });
    } else if (key === "/" || key === "n") {
      goToField(key === "/" ? "search" : "new-text");
    } else if (key === "j" || key === "k") {
      const items = [...document.querySelectorAll(".item")];
      items[item ? items.indexOf(item) + (key === "j" ? 1 : -1) : 0]?.focus();
    } else {
      const control = controlFor(key, item ?? document.querySelector(".subject .item"));
      if (!control) return;
      if (!event.repeat) control.click(); // A key that is held down would decide item after item.
    }
    event.preventDefault();
  });
}

function controlFor(key, item) {
  const selector = `[data-key="${CSS.escape(key)}"]`;
  const own = !item?.querySelector(".editor") && item?.querySelector(selector);
  return own || document.querySelector(`:is(header, .pager, #toast) ${selector}`);
}
