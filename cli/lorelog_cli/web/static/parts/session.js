// One captured session, in brief.

import { change } from "../actions.js";
import { h } from "../dom.js";
import { badge, byline, counted, moment, sessionAddress } from "../words.js";
import { action } from "./forms.js";
import { item } from "./listing.js";
import { ask } from "./questions.js";

const SHORT_ID_CHARS = 8;

export function sessionItem(session, { isLinked }) {
  const { id, tokens } = session;
  const title = session.title ?? `A session of ${session.agent}, with no recorded prompt`;

  async function forget() {
    const agreed = await ask({
      question: "Forget this session?",
      quote: `${title}\n${moment(session.started_at).textContent}`,
      consequence:
        "Its prompts, replies and drafts are erased. The entries that were saved in it stay.",
      action: "Forget",
      isDestructive: true,
    });
    if (agreed) await change("forget-session", { id });
  }

  return item(
    "li",
    h(
      "p.text",
      isLinked ? h("a.title", { href: sessionAddress(id), "data-key": "o" }, title) : title,
    ),
    h(
      "div.about",
      byline(
        badge(session.agent, "agent"),
        moment(session.started_at),
        session.repo,
        session.branch,
        counted(session.prompts, "prompt"),
        counted(session.tool_calls, "tool call"),
        tokens && counted(tokens.input + tokens.cached + tokens.output, "token"),
        h("code", id.slice(0, SHORT_ID_CHARS)),
      ),
      h("div.actions", action("button.quiet.destructive", "Forget", forget, "x")),
    ),
  );
}
