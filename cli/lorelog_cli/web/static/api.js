// Calls to the server. The token is kept in storage that only this host and port can read.

const TOKEN = "token";
const OWN_WORDS = {
  0: "Lorelog is not answering. Run `lorelog ui` again.",
  401: "This browser has not been let in. Open the latest link that `lorelog ui` printed.",
  413: "That is too long to send; split it into several entries.",
};

export class Refusal extends Error {
  constructor(status, message) {
    super(OWN_WORDS[status] ?? message);
    this.isGone = status === 404;
    this.isAboutRequest = status === 400 || this.isGone;
    this.isStale = status === 409;
  }
}

/** If the address holds a ticket, take it out and trade it for the token. */
export async function redeemTicket() {
  const ticket = location.hash.match(/^#ticket=(.*)/)?.[1];
  if (!ticket) return;
  history.replaceState(null, "", `/${location.search}`);
  // A used link is no trouble to a browser that has the token, and any other hears at its first call.
  await post("token", ticket).then(
    (token) => localStorage.setItem(TOKEN, token),
    () => {},
  );
}

/** The query part of the page's address names the team, if another has been chosen. */
export async function call(name, fields = {}) {
  const headers = { Authorization: `Bearer ${localStorage.getItem(TOKEN)}` };
  return JSON.parse(await post(`api/${name}${location.search}`, JSON.stringify(fields), headers));
}

async function post(path, body, headers) {
  let response, text;
  try {
    response = await fetch(path, { method: "POST", body, headers, credentials: "omit" });
    text = await response.text();
  } catch {
    throw new Refusal(0);
  }
  if (!response.ok) throw new Refusal(response.status, text);
  return text;
}
