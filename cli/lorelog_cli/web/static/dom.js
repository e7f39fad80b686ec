// Building and updating elements. A string only ever becomes a text node or an attribute's value.

const CONTROLS = "a, button, input, select, textarea";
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
  element.append(...parts.flat(Infinity).filter(Boolean));
  return element;
}

/**
 * Make a container show these items. An item that has not changed keeps its element, and so does
 * one that is `data-busy` with the user's typing, even if it has gone. The focus stays where it was.
 */
export function reconcile(container, items, draw, keyOf = (item) => item.id) {
  const before = [...container.children];
  const known = new Map(before.map((element) => [drawnFrom.get(element).key, element]));
  const wanted = items.map((item, place) => {
    const key = keyOf(item, place);
    const state = JSON.stringify(item);
    const old = known.get(key);
    known.delete(key);
    if (old && ("busy" in old.dataset || drawnFrom.get(old).state === state)) return old;
    const element = draw(item);
    drawnFrom.set(element, { key, state });
    return element;
  });
  for (const gone of known.values()) {
    if ("busy" in gone.dataset) wanted.splice(before.indexOf(gone), 0, gone);
  }

  const refocus = rememberFocus(before);
  before.filter((element) => !wanted.includes(element)).forEach((element) => element.remove());
  wanted.forEach((element, place) => {
    const there = container.children[place] ?? null;
    if (there !== element) container.insertBefore(element, there);
  });
  refocus(wanted, container);
}

/** Make a container show one thing, with the same care. */
export function reconcileOne(container, item, draw) {
  reconcile(container, item ? [item] : [], draw, (one) => one.id ?? "");
}

/** Returns a function that gives the focus back: to the same control, or else to a neighbour. */
function rememberFocus(elements) {
  const focused = document.activeElement;
  const place = elements.findIndex((element) => element.contains(focused));
  if (place < 0) return () => {};
  const { key } = drawnFrom.get(elements[place]);
  const control = [...elements[place].querySelectorAll(CONTROLS)].indexOf(focused);
  const controls = elements[place].querySelectorAll(CONTROLS).length;
  return (now, container) => {
    const same = now.find((element) => drawnFrom.get(element).key === key);
    const its = same?.querySelectorAll(CONTROLS);
    const heir =
      same ?? now[place] ?? now.at(-1) ?? container.closest("section").querySelector("h1");
    const target = focused.isConnected
      ? focused
      : (its?.length === controls && its[control]) || heir;
    target.focus({ preventScroll: true });
  };
}
