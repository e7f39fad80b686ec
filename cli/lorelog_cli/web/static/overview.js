// What is known beside every view: who this is, the teams, what waits, and the labels in use.

import { call } from "./api.js";
import { h, reconcile } from "./dom.js";

/** `overview` is dispatched on the document whenever this has been updated. */
export const overview = { teams: [], labels: [] };

/** It is named only on a computer that is in several. */
export const theTeam = (name = overview.teams.length > 1 && overview.team) =>
  name ? `the team “${name}”` : "the team";

export async function updateOverview() {
  const [now, labels] = await Promise.all([call("overview"), call("labels")]);
  Object.assign(overview, now, { labels });

  document.getElementById("whoami").textContent = `${now.author} on ${now.device}`;
  for (const [name, count] of Object.entries(now.waiting)) {
    document.getElementById(`${name}-count`).textContent = count ? count.toLocaleString() : "";
  }
  const repos = labels.filter(({ kind }) => kind === "repo").map(({ value }) => value);
  showOptions(document.getElementById("repositories"), repos);
  showOptions(teams, now.teams);
  teams.value = now.team;
  teams.parentElement.hidden = now.teams.length < 2;
  document.dispatchEvent(new Event("overview"));
}

// The page is loaded anew, so that nothing of one team stays on show in another.
const teams = document.querySelector("#teams select");
teams.addEventListener("change", () => {
  const view = document.querySelector("nav [aria-current]").hash;
  location.assign(`/?${new URLSearchParams({ team: teams.value })}${view}`);
});

function showOptions(list, values) {
  reconcile(list, values, (value) => h("option", { value }, value), String);
}
