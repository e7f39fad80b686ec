// Adding an entry.

import { change } from "../actions.js";
import { h } from "../dom.js";
import { overview } from "../overview.js";
import { form, input, segments, tagsIn, textarea } from "./forms.js";
import { showSentence } from "./listing.js";

export function composer(added) {
  const text = textarea({
    id: "new-text",
    "aria-label": "New memory",
    placeholder: "Add a memory…",
  });
  const tags = input({ "aria-label": "Tags of the new memory", placeholder: "Tags" });
  const repo = input({
    "aria-label": "Repository of the new memory",
    placeholder: "Repository",
    list: "repositories",
  });
  const noSharing = h("p.note");

  async function submit() {
    const sent = text.value;
    const { scope } = element.elements;
    const fields = { scope: scope.value, tags: tagsIn(tags.value), repo: repo.value };
    await change("remember", { text: sent, ...fields });
    // The next line may have been begun already.
    if (text.value.startsWith(sent)) text.value = text.value.slice(sent.length);
    tags.value = repo.value = "";
    scope.value = "me"; // Sharing is chosen each time.
    if (element.contains(document.activeElement)) text.focus();
    added();
  }

  function offerSharing() {
    element.querySelector("[value=team]").disabled = Boolean(overview.no_sharing);
    if (overview.no_sharing) element.elements.scope.value = "me";
    showSentence(noSharing, overview.no_sharing);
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
    noSharing,
  );
  // It stays open, since closing on a click elsewhere would move what was being clicked.
  element.addEventListener("focusin", () => element.classList.add("open"));
  document.addEventListener("overview", offerSharing);
  offerSharing();
  return element;
}
