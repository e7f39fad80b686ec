// The other devices, as a picture and as a list, each with its lag.

import { call } from "../api.js";
import { h, reconcileOne, svg } from "../dom.js";
import { Listing, item, view } from "../parts/listing.js";
import { byline, clipped, counted, moment, sentence } from "../words.js";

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
const LABEL_CHARS = 14;

const picture = h("div");
const banner = h("p.banner");
const listing = new Listing("ul.rows", peerItem, (_, place) => place);

export const changesSilently = true; // What peers report is noted without ringing a bell.
export const element = view(
  "Network",
  "Each device's lag, going by what it last said that it holds.",
  banner,
  picture,
  listing.element,
);

export async function update() {
  const network = await call("network");
  const warning = network.removal ?? (!network.serving && network.peers.length && NOT_SERVING);
  banner.replaceChildren(...(warning ? sentence(warning) : []));
  reconcileOne(picture, network, draw);
  listing.show({ items: network.peers }, network.removal ? REMOVED : ALONE);
}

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
  const places = drawn.map((peer, place) => {
    const angle = 2 * Math.PI * ((place + 0.5) / drawn.length + 0.25); // None is straight below.
    return { peer, x: 140 * Math.cos(angle), y: 104 * Math.sin(angle) };
  });
  const heights = [0, ...places.map(({ y }) => y)];
  const top = Math.min(...heights) - 60;
  const height = Math.max(...heights) + 62 - top;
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
  const labelTop = y < -1 ? -40 : 35; // away from the line
  return svg(
    `g.${state}`,
    { transform: `translate(${x} ${y})` },
    svg("circle", { r: 19 }),
    svg("text.initial", { y: 5 }, [...author][0].toUpperCase()),
    svg("text.name", { y: labelTop }, clipped(device, LABEL_CHARS)),
    svg("text.lag", { y: labelTop + 14 }, words),
  );
}

function lastHeard({ last_success: direct, last_receipt: receipt }) {
  if (receipt && !(direct && new Date(direct) >= new Date(receipt)))
    return h("span", "last heard from through others ", moment(receipt));
  return direct ? h("span", "last synced ", moment(direct)) : "not heard from yet";
}

function peerItem(peer) {
  const { state, words } = lagOf(peer);
  return item(
    "li",
    h(
      "div.about",
      h("p.text", peer.device),
      h(`span.badge.${{ current: "team", lagging: "warning" }[state] ?? "plain"}`, words),
    ),
    byline(
      peer.author,
      peer.connected && "connected",
      lastHeard(peer),
      peer.unapplied_forgets > 0 &&
        `has not confirmed ${counted(peer.unapplied_forgets, "forget")}`,
      peer.must_upgrade && "must upgrade Lorelog",
    ),
    !peer.progress_known && h("p.note", NOT_KNOWN),
    peer.last_error && h("p.note", "Last error: ", peer.last_error),
  );
}
