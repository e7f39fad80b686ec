// The sessions that were captured on this computer.

import { call } from "../api.js";
import { Listing, view } from "../parts/listing.js";
import { sessionItem } from "../parts/session.js";

const NONE = {
  title: "No session is captured",
  hint: "Run `lorelog setup` to connect your agents",
};

const listing = new Listing("ul.rows", (session) => sessionItem(session, { isLinked: true }));

export const element = view(
  "Sessions",
  "What agents did on this computer. Sessions are not synced.",
  listing.element,
);

export async function update() {
  listing.show(await call("sessions", { page: listing.page }), NONE);
}
