// Shows the view that the address names, and keeps it current.
//
// A view's `open({id, kept})` returns `{element, update}`. It is made when its address is entered
// and thrown away when that is left, so no editor, button or late answer can reach another view.
// What should still be there on coming back, such as a search, the view puts in `kept`.

import { ignoreStrayClicks } from "./actions.js";
import { call, redeemTicket } from "./api.js";
import { follow, refresh, refreshWith } from "./live.js";
import { updateOverview } from "./overview.js";
import { listenForShortcuts } from "./shortcuts.js";
import * as activity from "./views/activity.js";
import * as contested from "./views/contested.js";
import * as drafts from "./views/drafts.js";
import * as entries from "./views/entries.js";
import * as entry from "./views/entry.js";
import * as network from "./views/network.js";
import * as session from "./views/session.js";
import * as sessions from "./views/sessions.js";
import * as settings from "./views/settings.js";
import * as tidy from "./views/tidy.js";
import { sentence } from "./words.js";

const LISTS = { entries, drafts, contested, tidy, activity, sessions, network, settings };
const VIEWS = { ...LISTS, entry, session };
const PARENTS = { entry: "entries", session: "sessions" };

const troubles = {};
const keptByAddress = {};
let shown, warmUp;

function route() {
  const [, asked, id = ""] = location.hash.match(/^#\/(\w+)\/?(.*)/) ?? [];
  const name = Object.hasOwn(VIEWS, asked) ? asked : "entries";
  const address = `${name}/${id}`;
  if (address === shown?.address) return;

  const view = VIEWS[name].open({ id: decoded(id), kept: (keptByAddress[address] ??= {}) });
  shown?.element.remove();
  shown = { ...view, address };
  document.querySelector("main").append(view.element);
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#/${PARENTS[name] ?? name}` ? "page" : null;
  }
  const heading = view.element.querySelector("h1");
  document.title = `${heading.textContent} · Lorelog`;
  heading.focus();
  refreshWith(() => update(view));
  refresh();
}

async function update(view) {
  const error = await view.update().then(
    () => null,
    (error) => error,
  );
  if (view.element.isConnected) report("view", error);
}

async function updateAll() {
  await refresh();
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

await redeemTicket();
route();
ignoreStrayClicks();
listenForShortcuts(route);
addEventListener("hashchange", () => redeemTicket().then(route));
follow({
  changed: updateAll,
  quiet: () => shown.changesSilently && refresh(),
  trouble: (error) => report("server", error),
});
