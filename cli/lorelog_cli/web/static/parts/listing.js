// A view's frame, and a list that shows one page at a time.

import { h, reconcile, reconcileOne } from "../dom.js";
import { refresh } from "../live.js";
import { sentence } from "../words.js";
import { button } from "./forms.js";

export function view(title, lead, ...children) {
  return h(
    "section",
    { hidden: true },
    h("h1", { tabindex: -1 }, title),
    h("p.lead", lead),
    children,
  );
}

/** Something that `j` and `k` can move to. */
export function item(name, ...children) {
  return h(`${name}.item`, { tabindex: -1 }, children);
}

export function emptyState({ title, hint }) {
  return h("div.empty", h("h2", title), h("p", sentence(hint)));
}

export class Listing {
  page = 0;
  #subject;

  constructor(name, draw, keyOf) {
    this.draw = draw;
    this.keyOf = keyOf;
    this.list = h(name);
    this.empty = h("div");
    this.range = h("span");
    this.previous = button("button", "Previous", () => this.#turn(-1));
    this.next = button("button", "Next", () => this.#turn(1));
    this.pager = h("div.pager", { hidden: true }, this.previous, this.range, this.next);
    this.element = h("div", this.list, this.empty, this.pager);
  }

  /** The page to ask for. It is the first again whenever the list is of something else. */
  pageOf(subject) {
    if (subject !== this.#subject) [this.#subject, this.page] = [subject, 0];
    return this.page;
  }

  /** `ifEmpty` has a title and a hint. */
  show({ items, start = 0, has_more: hasMore = false }, ifEmpty) {
    if (!items.length && start) return this.#turn(-1); // The page's last item has gone.
    reconcile(this.list, items, this.draw, this.keyOf);
    reconcileOne(this.empty, !this.list.children.length && ifEmpty, emptyState);
    this.range.textContent = `${(start + 1).toLocaleString()} to ${(start + items.length).toLocaleString()}`;
    this.previous.disabled = !start;
    this.next.disabled = !hasMore;
    this.pager.hidden = !start && !hasMore;
  }

  #turn(by) {
    this.page = Math.max(0, this.page + by);
    this.element.closest("section").querySelector("h1").focus();
    refresh();
  }
}
