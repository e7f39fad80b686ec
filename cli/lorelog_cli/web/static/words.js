// Small pieces of wording.

import { h } from "./dom.js";

const MAX_MARKED_WORDS = 20;
const DAY = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "medium" });
const MINUTE = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const WEEKDAY = new Intl.DateTimeFormat(undefined, { dateStyle: "full" });

export const day = (iso) => time(iso, DAY);
export const moment = (iso) => time(iso, MOMENT);
export const clock = (iso) => time(iso, CLOCK);
export const minute = (iso) => time(iso, MINUTE);
export const weekday = (iso) => WEEKDAY.format(new Date(iso));

export const counted = (count, noun) =>
  `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
export const actor = ({ author, agent }) => (agent ? `${author}'s agent ${agent}` : author);
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** One of Lorelog's own messages as a sentence, with its `commands` set apart. */
export function sentence(message) {
  const startsWithWord = /^[a-z]+[,:;]? /.test(message); // and not with an id or a repository
  const parts = (startsWithWord ? capitalised(message) : message).replace(/\.?$/, ".").split("`");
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

/** `tone` is `team`, `warning`, `danger` or `agent`. With `href` it is a link. */
export function badge(text, tone = "plain", href = null) {
  return h(`${href ? "a" : "span"}.badge.${tone}`, { href }, text);
}

/** A text, with the words marked that the other lacks. If most are new, marks would not help. */
export function compared(text, other) {
  const parts = (one) => one.split(/([\p{L}\p{N}]+)/u); // Every second part is a word.
  const known = new Set(parts((other ?? text).toLowerCase()));
  const isNew = (part, place) => place % 2 && !known.has(part.toLowerCase());
  const own = parts(text);
  const count = own.filter(isNew).length;
  if (!count || count > Math.min(own.length / 4, MAX_MARKED_WORDS)) return text;
  return own.map((part, place) => (isNew(part, place) ? h("mark", part) : part));
}

export const entryAddress = (id) => `#/entry/${id}`;
export const sessionAddress = (id) => `#/session/${encodeURIComponent(id)}`;

/** Labelled values, without the empty ones. */
export function facts(pairs) {
  const shown = pairs.filter(([, value]) => value);
  return h(
    "dl.facts",
    shown.map(([label, value]) => [h("dt", label), h("dd.text", value)]),
  );
}

function time(iso, format) {
  const date = new Date(iso);
  return h("time", { datetime: iso, title: MOMENT.format(date) }, format.format(date));
}
