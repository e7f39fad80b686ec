// One captured session, in brief.

import { call } from "../api.js";
import { h } from "../dom.js";
import { byline, counted, moment } from "../words.js";
import { attempt, confirm } from "./feedback.js";
import { button } from "./forms.js";
import { item } from "./listing.js";

const SHORT_ID_CHARS = 8;

export function sessionItem(session, { isLinked }) {
  const { id, tokens } = session;
  const title = session.repo ? `${session.agent} in ${session.repo}` : session.agent;

  async function forget() {
    const agreed = await confirm({
      question: "Forget this session?",
      quote: `${title}, ${moment(session.started_at).textContent}`,
      consequence:
        "Its prompts, replies and drafts are erased. The entries that were saved in it stay.",
      action: "Forget",
      isDestructive: true,
    });
    if (agreed) attempt(call("forget-session", { id }), "Forgotten");
  }

  return item(
    "li",
    h(
      "p.text",
      isLinked
        ? h("a", { href: `#/session/${encodeURIComponent(id)}`, "data-key": "o" }, title)
        : title,
    ),
    h(
      "div.about",
      byline(
        moment(session.started_at),
        h("code", id.slice(0, SHORT_ID_CHARS)),
        session.branch,
        counted(session.prompts, "prompt"),
        counted(session.tool_calls, "tool call"),
        tokens && counted(tokens.input + tokens.cached + tokens.output, "token"),
      ),
      button("button.quiet", "Forget", forget, { "data-key": "x" }),
    ),
  );
}
