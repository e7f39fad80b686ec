// The search field, in which filters such as `#ops` or `by:NAME` can be typed among the words.

import { h, reconcile } from "../dom.js";
import { refresh } from "../live.js";
import { overview } from "../overview.js";
import { button, input, segments } from "./forms.js";

const PREFIXES = {
  tag: "#",
  repo: "repo:",
  author: "by:",
  agent: "agent:",
  path: "path:",
  since: "since:",
  is: "is:",
};
const ALWAYS_KNOWN = [
  ...["pinned", "retired", "contested"].map((value) => ({ kind: "is", value })),
  ...["1d", "7d", "30d"].map((value) => ({ kind: "since", value })),
];
const SEVERAL = ["tag", "is"]; // A filter of another kind takes the place of the one before.
const MAX_SUGGESTIONS = 8;

const spelled = ({ kind, value }) => PREFIXES[kind] + value;
const known = () => [...overview.labels, ...ALWAYS_KNOWN];

function parsed(word) {
  const kind = Object.keys(PREFIXES).find((one) => word.startsWith(PREFIXES[one]));
  return kind && { kind, value: word.slice(PREFIXES[kind].length) };
}

/** `#1234` may be an issue's number, so it is a word to search for unless there is such a tag. */
function isFilter(word) {
  const filter = parsed(word);
  if (!filter?.value) return false;
  return !SEVERAL.includes(filter.kind) || known().some((one) => spelled(one) === word);
}

export class Finder {
  #filters = [];
  #chips = h("span.chips");
  #suggestions = h("div.suggestions", { role: "group", "aria-label": "Suggested filters" });
  #field = input({
    id: "search",
    type: "search",
    "aria-label": "Search",
    placeholder: "Search by meaning or keyword, or type a filter",
    oninput: () => this.#takeFinishedFilters(),
    onkeydown: ({ key, repeat }) => {
      if (key === "Backspace" && !repeat && !this.#field.value) this.#remove(this.#filters.at(-1));
    },
  });

  constructor() {
    this.element = h(
      "form.finder",
      { role: "search", onchange: refresh, onsubmit: (event) => this.#submit(event) },
      h("div.search", this.#chips, this.#field, h("kbd", { "aria-hidden": "true" }, "/")),
      segments("scope", "Show", { "": "All", team: "Team", me: "Only me" }, ""),
      this.#suggestions,
    );
    document.addEventListener("overview", () => this.#draw());
  }

  /** The fields of the `entries` call. */
  get asked() {
    const query = this.#isTypingFilter ? this.#earlierWords : this.#field.value;
    const asked = { query: query.trim(), scope: this.element.elements.scope.value || null };
    for (const { kind, value } of this.#filters) {
      if (kind === "tag") asked.tags = [...(asked.tags ?? []), value];
      else if (kind === "is") asked[value] = true;
      else asked[kind] = value;
    }
    return asked;
  }

  narrow(filter) {
    const { kind, value } = filter;
    const stays = (one) => one.kind !== kind || (SEVERAL.includes(kind) && one.value !== value);
    this.#filters = [...this.#filters.filter(stays), filter];
    this.#changed();
  }

  clear() {
    this.element.reset();
    this.#filters = [];
    this.#draw();
  }

  get #lastWord() {
    return this.#field.value.split(/\s/).at(-1);
  }

  get #earlierWords() {
    return this.#field.value.slice(0, this.#field.value.length - this.#lastWord.length);
  }

  get #isTypingFilter() {
    const filter = parsed(this.#lastWord);
    return Boolean(filter) && (filter.kind !== "tag" || this.#suggested.length > 0);
  }

  /** What the last word may be the start of. Before any is typed, an example of each kind. */
  get #suggested() {
    const { kind, value } = parsed(this.#lastWord) ?? { value: this.#lastWord };
    const [part, chosen] = [value.toLowerCase(), this.#filters.map(spelled)];
    const unused = known().filter((one) => !chosen.includes(spelled(one)));
    if (!kind && !part) {
      const first = (kind, count) => unused.filter((one) => one.kind === kind).slice(0, count);
      return Object.entries({ is: 2, tag: 2, author: 1, agent: 1, repo: 1 }).flatMap((some) =>
        first(...some),
      );
    }
    const place = (one) => one.value.toLowerCase().indexOf(part);
    return unused
      .filter((one) => (kind ?? one.kind) === one.kind && place(one) >= 0)
      .toSorted((a, b) => Math.sign(place(a)) - Math.sign(place(b)))
      .slice(0, MAX_SUGGESTIONS);
  }

  #takeFinishedFilters() {
    const words = this.#earlierWords.split(/\s/);
    if (words.some(isFilter)) {
      this.#field.value = words.filter((word) => !isFilter(word)).join(" ") + this.#lastWord;
      words.filter(isFilter).forEach((word) => this.narrow(parsed(word)));
    }
    this.#changed();
  }

  /** Enter finishes a filter, or else goes to the results. */
  async #submit(event) {
    event.preventDefault();
    if (!this.#isTypingFilter) {
      await refresh();
      if (document.activeElement === this.#field) document.querySelector(".item")?.focus();
      return;
    }
    const word = this.#lastWord;
    const meant = this.#suggested.find((one) => spelled(one) === word) ?? this.#suggested[0];
    if (meant || isFilter(word)) this.#pick(meant ?? parsed(word));
  }

  #pick(filter) {
    this.#field.value = this.#earlierWords;
    this.#field.focus();
    this.narrow(filter);
  }

  #remove(filter) {
    this.#field.focus();
    this.#filters = this.#filters.filter((one) => !filter || spelled(one) !== spelled(filter));
    this.#changed();
  }

  #changed() {
    this.#draw();
    refresh();
  }

  #draw() {
    const chip = (filter) =>
      button("button.chip", `${spelled(filter)} ×`, () => this.#remove(filter), {
        "aria-label": `Stop filtering by ${spelled(filter)}`,
      });
    const suggestion = (filter) =>
      button("button.suggestion", spelled(filter), () => this.#pick(filter));
    reconcile(this.#chips, this.#filters, chip, spelled);
    reconcile(this.#suggestions, this.#suggested, suggestion, spelled);
  }
}
