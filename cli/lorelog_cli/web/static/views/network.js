// The other devices, as a picture and as a list, each with its lag.

import { call } from "../api.js";
import { h, reconcile, reconcileOne, svg } from "../dom.js";
import { Listing, item, view } from "../parts/listing.js";
import { badge, byline, counted, moment, sentence } from "../words.js";

const ALONE = {
  title: "Only this device so far",
  hint: "Run `lorelog invite` for a teammate, or `lorelog invite --device` for another of your own",
};
const REMOVED = { title: "This device has been removed", hint: "Its entries are still here" };
const NOT_KNOWN =
  "It may hold more than it last said. An older Lorelog reports that only in a direct sync.";
const NOT_SERVING =
  "The service is not running, so nothing syncs by itself. Start it with `lorelog serve`";
const MAX_DRAWN = 8;
const LINE_HEIGHT = 14;

export function open() {
  const picture = h("div");
  const banners = h("div.stack");
  const listing = new Listing("ul.rows", { draw: peerItem, keyOf: (_, place) => place });

  async function update() {
    const network = await call("network");
    const { peers, removal, serving } = network;
    const warnings = [removal ?? (!serving && peers.length && NOT_SERVING), unconfirmed(peers)];
    reconcile(banners, warnings.filter(Boolean), (text) => h("p.banner", sentence(text)), String);
    reconcileOne(picture, network, draw);
    await listing.update(async () => ({ items: peers }), {}, removal ? REMOVED : ALONE);
  }

  const lead = "Each device's lag, going by what it last said that it holds.";
  const element = view("Network", lead, banners, picture, listing.element);
  return { element, update, changesSilently: true }; // What peers report wakes no page.
}

function unconfirmed(peers) {
  const names = peers.filter((peer) => peer.unapplied_forgets).map((peer) => peer.device);
  return names.length && `Forgotten text may still be on ${names.join(", ")}, until the next sync`;
}

const isAbove = (y) => y < -1;

/** A name in lines. It is never cut short, since two may differ anywhere. */
const wrapped = (name) => name.match(/.{1,14}$|.{0,13}[-_. ]|.{14}/gu);

function lagOf({ behind, ahead, progress_known: known }) {
  const gaps = [
    behind && `${behind.toLocaleString()} behind`,
    ahead && `${ahead.toLocaleString()} ahead`,
  ].filter(Boolean);
  if (!known) return { state: "unknown", words: "not known" };
  return gaps.length
    ? { state: "lagging", words: gaps.join(", ") }
    : { state: "current", words: "up to date" };
}

function draw({ author, device, peers }) {
  const drawn =
    peers.length > MAX_DRAWN
      ? peers.toSorted((a, b) => b.behind - a.behind).slice(0, MAX_DRAWN)
      : peers;
  const lines = Math.max(...[{ device }, ...drawn].map((one) => wrapped(one.device).length));
  const taller = (lines - 1) * LINE_HEIGHT;
  const places = drawn.map((peer, place) => {
    const angle = 2 * Math.PI * ((place + 0.5) / drawn.length + 0.25); // None is straight below.
    return { peer, x: 140 * Math.cos(angle), y: (104 + 2 * taller) * Math.sin(angle) };
  });
  const heights = [0, ...places.map(({ y }) => y)];
  const top = Math.min(-30, ...heights.filter(isAbove).map((y) => y - 60 - taller));
  const height = Math.max(...heights) + 62 + taller - top;
  return h(
    "figure.picture",
    svg(
      "svg",
      {
        viewBox: `-190 ${top} 380 ${height}`,
        role: "img",
        "aria-label": "The devices that are listed below",
      },
      places.map(({ peer, x, y }) =>
        svg(`line.${lagOf(peer).state}.${peer.connected ? "connected" : "apart"}`, {
          x2: x,
          y2: y,
        }),
      ),
      node({ x: 0, y: 0 }, author, device, { state: "own", words: "this device" }),
      places.map((place) => node(place, place.peer.author, place.peer.device, lagOf(place.peer))),
    ),
    peers.length > 0 &&
      h(
        "figcaption",
        "A solid line is a connection that is open now. Lag counts adds, edits and forgets.",
        peers.length > MAX_DRAWN && ` These ${MAX_DRAWN} are the furthest behind.`,
      ),
  );
}

function node({ x, y }, author, device, { state, words }) {
  const lines = wrapped(device);
  const labelTop = isAbove(y) ? -26 - lines.length * LINE_HEIGHT : 35; // away from the line
  return svg(
    `g.${state}`,
    { transform: `translate(${x} ${y})` },
    svg("circle", { r: 19 }),
    svg("text.initial", { y: 5 }, [...author][0].toUpperCase()),
    lines.map((line, place) => svg("text.name", { y: labelTop + place * LINE_HEIGHT }, line)),
    svg("text.lag", { y: labelTop + lines.length * LINE_HEIGHT }, words),
  );
}

function lastHeard({ last_success: direct, last_receipt: receipt }) {
  if (receipt && !(direct && new Date(direct) >= new Date(receipt)))
    return h("span", "last heard from through others ", moment(receipt));
  return direct ? h("span", "last synced ", moment(direct)) : "not heard from yet";
}

function peerItem(peer) {
  const { state, words } = lagOf(peer);
  const forgets = peer.unapplied_forgets;
  return item(
    "li",
    h(
      "div.about.peer",
      h("p.text", peer.device),
      byline(
        forgets > 0 && badge(`${counted(forgets, "forget")} not confirmed`, "danger"),
        peer.must_upgrade && badge("must upgrade Lorelog", "warning"),
        badge(words, { current: "team", lagging: "warning" }[state]),
      ),
    ),
    byline(peer.author, peer.connected && "connected", lastHeard(peer)),
    !peer.progress_known && h("p.note", NOT_KNOWN),
    peer.last_error && h("p.note", "Last error: ", peer.last_error),
  );
}
