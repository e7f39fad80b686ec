// Adding an entry.

import { call } from "../api.js";
import { h } from "../dom.js";
import { toast } from "./feedback.js";
import { form, input, segments, textarea } from "./forms.js";

export function composer(added) {
  const text = textarea({
    id: "new-text",
    "aria-label": "New memory",
    placeholder: "Add a memory…",
  });
  const tags = input({ "aria-label": "Tags of the new memory", placeholder: "Tags" });
  const repo = input({ "aria-label": "Repository of the new memory", placeholder: "Repository" });

  async function submit() {
    const sent = text.value;
    const { scope } = element.elements;
    const entry = await call("remember", {
      text: sent,
      scope: scope.value,
      tags: tags.value,
      repo: repo.value,
    });
    // The next line may have been begun already.
    if (text.value.startsWith(sent)) text.value = text.value.slice(sent.length);
    tags.value = repo.value = "";
    scope.value = "me"; // Sharing is chosen each time.
    const audience = entry.scope === "me" ? "for you only" : "for the team";
    toast(`Remembered ${audience}, ${entry.repo ? `in ${entry.repo}` : "globally"}`);
    added();
  }

  const element = form(
    "form.composer",
    submit,
    text,
    h(
      "div.controls",
      segments("scope", "Who sees it", { me: "Only me", team: "Team" }, "me"),
      tags,
      repo,
      h("button.primary", "Remember"),
    ),
  );
  // It stays open, since closing on a click elsewhere would move what was being clicked.
  element.addEventListener("focusin", () => element.classList.add("open"));
  return element;
}
