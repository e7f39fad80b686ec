// What is shown beside an entry's text: its marks, who wrote it, its files, and its retirement.

import { h } from "../dom.js";
import { actor, badge, byline, day, entryAddress } from "../words.js";
import { button } from "./forms.js";

const AUDIENCES = { me: ["Only me"], team: ["Team", "team"], workspace: ["Workspace", "team"] };

/** With `narrow`, a click on a label filters the list by it. */
export function marks(entry, narrow) {
  const label = labeller(narrow);
  const { editors, last_agent: agent, outdated_by: newer } = entry;
  return byline(
    badge(...AUDIENCES[entry.scope]),
    entry.pinned && badge("Pinned"),
    entry.confirmed && badge("Confirmed"),
    entry.contested && badge("Contested", "warning", "#/contested"),
    entry.disputes && badge("Disputed", "warning", "#/contested"),
    entry.retired && badge("Retired", "warning"),
    newer && badge("Possibly outdated", "warning", entryAddress(newer)),
    entry.is_weak && badge("Weak match"),
    h(
      "span",
      label("author", entry.author),
      editors.length > 0 && `, edited by ${editors.join(" and ")}`,
      agent && ` with ${agent}`,
    ),
    day(entry.updated_at),
    entry.expires_at && h("span", "until ", day(entry.expires_at)),
    entry.repo && label("repo", entry.repo),
    entry.tags.map((tag) => label("tag", tag, `#${tag}`)),
    entry.times_given > 0 && `given to agents ${entry.times_given.toLocaleString()}×`,
  );
}

export function files({ paths, missing_paths: missing, renamed_paths: renamed = {} }, narrow) {
  const label = labeller(narrow);
  function file(path) {
    const fate = Object.hasOwn(renamed, path) ? ` is now ${renamed[path]}` : " is missing";
    return missing.includes(path)
      ? h("bdi.file.missing", label("path", path), fate)
      : h("bdi.file", label("path", path));
  }
  return paths.length > 0 && h("p.files", paths.map(file));
}

/** Who has retired or disputed it, why, and what was to take its place. */
export function objections(entry) {
  return (entry.retirements ?? entry.disputes ?? []).map((one) =>
    h(
      "p.note.objection",
      `${entry.retired ? "Retired" : "Disputed"} by `,
      h("bdi", actor(one)),
      one.reason ? [": ", h("bdi", one.reason)] : ".",
      one.proposed_text && [
        h("br"),
        entry.retired ? "Replaced by " : "Proposed instead: ",
        h("a", { href: entryAddress(one.replaced_by) }, h("bdi", one.proposed_text)),
      ],
    ),
  );
}

function labeller(narrow) {
  return (kind, value, text = value) =>
    narrow
      ? button("button.link", text, () => narrow({ kind, value }), {
          title: "Filter by this",
          tabindex: -1, // The keyboard has the search field for that.
        })
      : text;
}
