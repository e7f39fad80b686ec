// Shows the view that the address names, and keeps it current.
//
// A view is `{element, update(id)}`. Views are hidden and never thrown away, so what is being typed
// in one survives a look at another.

import { call, redeemTicket } from "./api.js";
import { coalesced, follow } from "./live.js";
import { listenForShortcuts } from "./shortcuts.js";
import * as contested from "./views/contested.js";
import * as drafts from "./views/drafts.js";
import * as entries from "./views/entries.js";
import * as history from "./views/history.js";
import * as network from "./views/network.js";
import * as session from "./views/session.js";
import * as sessions from "./views/sessions.js";
import * as settings from "./views/settings.js";
import { sentence } from "./words.js";

const VIEWS = { entries, history, drafts, contested, sessions, session, network, settings };
const PARENTS = { history: "entries", session: "sessions" };

const troubles = {};
const lastItems = new Map(); // the item that had the focus in each view, to come back to
let shown, warmUp;

const updateView = coalesced(async () => {
  const { view, id } = shown;
  await view.update(id).then(
    () => report("view", null),
    (error) => report("view", error),
  );
});

const updateOverview = coalesced(async () => {
  const { author, device, team, waiting } = await call("overview");
  const inTeam = team ? `, in the team ${team}` : "";
  document.getElementById("whoami").textContent = `${author} on ${device}${inTeam}`;
  for (const [name, count] of Object.entries(waiting)) {
    document.getElementById(`${name}-count`).textContent = count ? count.toLocaleString() : "";
  }
});

async function updateAll() {
  await updateView();
  await updateOverview();
  warmUp ??= call("warm-up").catch(() => {}); // A search will say what is wrong.
}

function report(source, error) {
  if (troubles[source]?.message === error?.message) return;
  troubles[source] = error;
  const first = troubles.server ?? troubles.view;
  document.getElementById("trouble").replaceChildren(...(first ? sentence(first.message) : []));
}

function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text; // typed by hand, with a bare %
  }
}

function route() {
  const [, asked, id] = location.hash.match(/^#\/(\w+)\/?(.*)/) ?? [];
  const name = Object.hasOwn(VIEWS, asked) ? asked : "entries";
  shown = { name, view: VIEWS[name], id: decoded(id ?? "") };
  for (const view of Object.values(VIEWS)) view.element.hidden = view !== shown.view;
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#/${PARENTS[name] ?? name}` ? "page" : null;
  }
  const heading = shown.view.element.querySelector("h1");
  document.title = `${heading.textContent} · Lorelog`;
  const last = lastItems.get(`${name}/${shown.id}`);
  if (!shown.view.element.contains(document.activeElement))
    (last?.isConnected ? last : heading).focus();
  updateView();
}

await redeemTicket();
document.querySelector("main").append(...Object.values(VIEWS).map((view) => view.element));
route();
listenForShortcuts(route);
addEventListener("hashchange", () => redeemTicket().then(route));
document.querySelector("main").addEventListener("focusin", ({ target }) => {
  lastItems.set(`${shown.name}/${shown.id}`, target.closest(".item"));
});
document.addEventListener("refresh", updateView);
follow({
  changed: updateAll,
  quiet: () => shown.view.changesSilently && updateView(),
  trouble: (error) => report("server", error),
});
