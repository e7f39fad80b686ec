// Small pieces of wording.

import { h } from "./dom.js";

const DAY = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" });

export const day = (iso) => time(iso, DAY);
export const moment = (iso) => time(iso, MOMENT);
export const clock = (iso) => time(iso, CLOCK);

export const counted = (count, noun) =>
  `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const clipped = (text, length) =>
  text.length > length ? `${text.slice(0, length)}…` : text;

/** One of Lorelog's own messages as a sentence, with its `commands` set apart. */
export function sentence(message) {
  const parts = capitalised(message).replace(/\.?$/, ".").split("`");
  return parts.map((part, place) => (place % 2 ? h("code", part) : part));
}

/** Short facts on one line. Each is isolated, so that one cannot reverse the others' direction. */
export function byline(...facts) {
  return h(
    "p.byline",
    facts
      .flat()
      .filter(Boolean)
      .map((fact) => h("bdi", fact)),
  );
}

/** Labelled values, without the empty ones. */
export function facts(pairs) {
  const shown = pairs.filter(([, value]) => value);
  return h(
    "dl.facts",
    shown.map(([label, value]) => [h("dt", label), h("dd", value)]),
  );
}

function time(iso, format) {
  const date = new Date(iso);
  return h("time", { datetime: iso, title: MOMENT.format(date) }, format.format(date));
}
