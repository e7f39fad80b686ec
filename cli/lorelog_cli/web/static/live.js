// Knowing when to refresh. The server answers `changes` as soon as anything has been written.

import { call } from "./api.js";

const MIN_PAUSE_MS = 150;
const MAX_PAUSE_MS = 2400;
const LULL_MS = 500;

let updateView;

/** Calls `changed` after writes and `quiet` every few seconds without any, while the tab is seen. */
export async function follow({ changed, quiet, trouble }) {
  let count = null;
  let pause = MIN_PAUSE_MS;
  for (;;) {
    // A browser allows one server six connections, which hidden tabs must not use up.
    while (document.hidden) await event("visibilitychange");
    try {
      const asked = performance.now();
      const latest = await call("changes", { count });
      // While writes keep coming, as in an import, each refresh waits longer than the last.
      pause =
        performance.now() - asked > LULL_MS ? MIN_PAUSE_MS : Math.min(2 * pause, MAX_PAUSE_MS);
      trouble(null);
      await (latest === count ? quiet() : changed());
      count = latest;
    } catch (error) {
      trouble(error);
      [count, pause] = [null, MAX_PAUSE_MS];
    }
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
}

/** Never runs twice at once: calls that come during a run are answered by one more after it. */
export function coalesced(work) {
  let running = null;
  let isWanted = false;
  async function run() {
    try {
      while (isWanted) {
        isWanted = false;
        await work();
      }
    } finally {
      running = null;
    }
  }
  return () => {
    isWanted = true;
    return (running ??= run());
  };
}

/** Resolves once the view shows what is stored now. */
export const refresh = () => updateView();

export function refreshWith(update) {
  updateView = coalesced(update);
}

const event = (name) =>
  new Promise((resolve) => document.addEventListener(name, resolve, { once: true }));
