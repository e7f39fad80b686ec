// Building and updating elements. A string only ever becomes a text node or an attribute's value.

const CONTROLS = "a, button, input, select, summary, textarea";
const drawnFrom = new WeakMap();

/** `h("p.note", {title: "…", onclick}, "text", child)`. Absent attributes and children are skipped. */
export function h(name, ...parts) {
  const [tag, ...classes] = name.split(".");
  return fill(document.createElement(tag), classes, parts);
}

export function svg(name, ...parts) {
  const [tag, ...classes] = name.split(".");
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), classes, parts);
}

function fill(element, classes, parts) {
  if (classes.length) element.classList.add(...classes);
  const attributes = parts[0]?.constructor === Object ? parts.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value != null && value !== false)
      element.setAttribute(name, value === true ? "" : value);
  }
  for (const child of parts.flat(Infinity)) if (child) element.append(child);
  return element;
}

/**
 * Make a container show these items. An item that has not changed keeps its element, and so does
 * one that is `data-typing`. The focus stays where it was.
 */
export function reconcile(container, items, draw, keyOf = (item) => item.id) {
  const before = [...container.children];
  const known = new Map(before.map((element) => [drawnFrom.get(element).key, element]));
  const wanted = items.map((item, place) => {
    const key = keyOf(item, place);
    const state = JSON.stringify(item);
    const old = known.get(key);
    known.delete(key); // Two items may have one key.
    if (old && ("typing" in old.dataset || drawnFrom.get(old).state === state)) return old;
    const element = draw(item);
    drawnFrom.set(element, { key, state, item });
    return element;
  });

  const refocus = rememberFocus(before);
  before.filter((element) => !wanted.includes(element)).forEach((element) => element.remove());
  wanted.forEach((element, place) => {
    const there = container.children[place] ?? null;
    if (there !== element) container.insertBefore(element, there);
  });
  refocus(wanted);
}

/** Make a container show one thing, with the same care. */
export function reconcileOne(container, item, draw) {
  reconcile(container, item ? [item] : [], draw, (one) => one.id ?? "");
}

/** The `key` and `item` that an element of such a container shows. */
export const sourceOf = (element) => drawnFrom.get(element);

/** Returns a function that focuses this item again, even if it has gone and come back. */
export function wayBackTo(item) {
  const list = item?.parentElement;
  const isSame = (element) => sourceOf(element).key === sourceOf(item).key;
  return () => list && [...list.children].find(isSame)?.focus();
}

/**
 * Returns a function that gives the focus back: to the same control, or else to the item that has
 * taken this one's place, or to the one that followed it.
 */
function rememberFocus(elements) {
  const focused = document.activeElement;
  const place = elements.findIndex((element) => element.contains(focused));
  if (place < 0) return () => {};
  const keys = elements.map((element) => drawnFrom.get(element).key);
  const controls = [...elements[place].querySelectorAll(CONTROLS)];
  return (now) => {
    if (focused.isConnected) return focused.focus({ preventScroll: true });
    const byKey = new Map(now.map((element) => [drawnFrom.get(element).key, element]));
    const [same, ...later] = keys.slice(place).map((key) => byKey.get(key));
    const its = same?.querySelectorAll(CONTROLS);
    const control = its?.length === controls.length && its[controls.indexOf(focused)];
    if (same) return (control || same).focus({ preventScroll: true });
    const isNew = now[place] && !keys.includes(drawnFrom.get(now[place]).key);
    const heir = isNew ? now[place] : (later.find(Boolean) ?? now.at(-1));
    (heir ?? document.querySelector("h1")).focus();
  };
}
