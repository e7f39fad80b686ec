"""What the user and the agent are told when a prompt asks for something to be remembered."""

from lorelog.agents.wording import quoted
from lorelog.sessions.prompt_scan import PromptScan

_SHOWN_CHARS = 120
_MOST_SHOWN = 5


def announcement(heard: PromptScan) -> tuple[str, str]:
    """A message for the user, and one for the agent.

    The agent is given facts and no orders, because models distrust orders that come from a hook.
    """
    to_user, to_agent = [], []
    if heard.asked:
        shown = ", ".join(quoted(_clipped(text)) for text in heard.asked[:_MOST_SHOWN])
        to_user.append(f"Lorelog: {shown} waits for your approval in `lorelog drafts`.")
        to_agent.append(
            f"Lorelog has a draft of what the user asked to remember: {shown}. It is not in memory "
            "until they approve it with `lorelog approve`, or it is saved with the `remember` "
            "tool, which settles the draft."
        )
    if heard.refused:
        refusal = "Lorelog made no draft of a text that looks like a secret"
        to_user.append(f"{refusal}; say where the secret is kept instead of what it is.")
        to_agent.append(f"{refusal}, and its `remember` tool refuses such a text too.")
    return " ".join(to_user), " ".join(to_agent)


def _clipped(text: str) -> str:
    return text if len(text) <= _SHOWN_CHARS else f"{text[:_SHOWN_CHARS]}…"
