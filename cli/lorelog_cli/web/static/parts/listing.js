// A view's frame, and a list that shows one page at a time.

import { hold } from "../actions.js";
import { h, reconcile, reconcileOne, sourceOf } from "../dom.js";
import { refresh } from "../live.js";
import { sentence } from "../words.js";
import { button } from "./forms.js";

const NOTICE_MOVE_MS = 500; // Whoever presses sooner after items have moved aimed at the old ones.

export function view(title, lead, ...children) {
  return h("section", h("h1", { tabindex: -1 }, title), h("p.lead", lead), children);
}

/** Something that `j` and `k` can move to. */
export function item(name, ...children) {
  return h(`${name}.item`, { tabindex: -1 }, children);
}

/** Show one of Lorelog's messages in an element, or nothing. */
export function showSentence(element, message) {
  element.replaceChildren(...(message ? sentence(message) : []));
}

export class Listing {
  #options;
  #asked;

  /**
   * `kept` gets the page and the place of the focus. An item that is being typed in stays after it
   * has left the page, but only for as long as `stillExists` says so.
   */
  constructor(name, { draw, kept = {}, keyOf = (item) => item.id, stillExists = () => false }) {
    this.#options = { draw, kept, keyOf, stillExists };
    this.list = h(name, { onfocusin: ({ target }) => this.#noteFocus(target) });
    this.empty = h("div.loading");
    this.range = h("span");
    this.previous = button("button", "Previous", () => this.#turn(-1), { "data-key": "[" });
    this.next = button("button", "Next", () => this.#turn(1), { "data-key": "]" });
    this.pager = h("div.pager", { hidden: true }, this.previous, this.range, this.next);
    this.element = h("div", this.list, this.empty, this.pager);
  }

  /**
   * Show the page of items that `load(fields)` gives, and return its answer. `ifEmpty` has a title
   * and a hint. A refusal of the request takes the place of the hint.
   */
  async update(load, fields, ifEmpty) {
    const { draw, kept, keyOf } = this.#options;
    const subject = JSON.stringify(fields);
    if (subject !== kept.subject) Object.assign(kept, { subject, page: 0, focused: null });
    const { page } = kept;
    const found = await load({ ...fields, page }).catch((error) => {
      if (error.isAboutRequest) return { items: [], refusal: error.message };
      throw error;
    });
    if (!found.items.length && page) {
      kept.page = page - 1; // The page's last item has gone.
      return this.update(load, fields, ifEmpty);
    }

    const items = await this.#withTypedIn(found.items);
    const [isFirst, isSame] = [!this.#asked, this.#asked === `${page} ${subject}`];
    if (isSame && this.#wouldMove(items)) {
      hold(this.list, new Promise((resolve) => setTimeout(resolve, NOTICE_MOVE_MS)));
    }
    this.#asked = `${page} ${subject}`;
    reconcile(this.list, items, draw, keyOf);
    this.empty.className = "";
    reconcileOne(this.empty, !items.length && { ...ifEmpty, refusal: found.refusal }, emptyState);
    this.#showPager(found);
    if (isFirst && document.activeElement.matches("h1")) this.#elementOf(kept.focused)?.focus();
    return found;
  }

  async #withTypedIn(found) {
    const { keyOf, stillExists } = this.#options;
    const items = [...found];
    for (const [place, element] of [...this.list.children].entries()) {
      const { key, item } = sourceOf(element);
      if (!("typing" in element.dataset) || found.map(keyOf).includes(key)) continue;
      if (await stillExists(item)) items.splice(place, 0, item);
    }
    return items;
  }

  #wouldMove(items) {
    const keys = items.map(this.#options.keyOf);
    const shown = [...this.list.children].slice(0, keys.length);
    return shown.some((element, place) => sourceOf(element).key !== keys[place]);
  }

  #elementOf(key) {
    return [...this.list.children].find((element) => sourceOf(element).key === key);
  }

  #noteFocus(target) {
    const element = [...this.list.children].find((one) => one.contains(target));
    this.#options.kept.focused = element && sourceOf(element).key;
  }

  #showPager({ items, start = 0, has_more: hasMore = false }) {
    this.range.textContent = `${(start + 1).toLocaleString()} to ${(start + items.length).toLocaleString()}`;
    this.previous.disabled = !start;
    this.next.disabled = !hasMore;
    this.pager.hidden = !start && !hasMore;
  }

  #turn(by) {
    const { kept } = this.#options;
    kept.page = Math.max(0, kept.page + by);
    document.querySelector("h1").focus();
    refresh();
  }
}

function emptyState({ title, hint, refusal }) {
  return h("div.empty", h("h2", title), h("p", sentence(refusal ?? hint)));
}
