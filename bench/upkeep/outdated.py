"""`related` and `tidy` on labelled facts. Lorelog is not told which fact replaces which."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from lorelog import Memory


def score(team: Path) -> dict[str, str]:
    """The file has `facts`, some with `replaced_by`, and `questions` of the kind `lookalike`."""
    data = json.loads(team.read_text())
    facts = sorted(data["facts"], key=lambda fact: fact["created_at"])
    outdates = {fact["replaced_by"]: fact["key"] for fact in facts if fact.get("replaced_by")}
    keys, named = {}, 0
    with TemporaryDirectory() as folder, Memory.open(folder, embedder="local") as memory:
        for fact in facts:
            entry = memory.remember(fact["text"], scope="team", created_at=fact["created_at"])
            keys[entry.id] = fact["key"]
            related = [keys[other.id] for other in memory.related(entry)]
            named += outdates.get(fact["key"]) in related
        pairs = {(keys[one.other.id], keys[one.entry.id]) for one in memory.tidy() if one.other}
    listed = pairs & outdates.items()
    # The data names only one fact of a look-alike pair, so any pair with that fact counts.
    lookalikes = {one["answers"][0] for one in data["questions"] if one["kind"] == "lookalike"}
    doubted = lookalikes.intersection(key for pair in pairs for key in pair)
    return {
        "Team": team.stem,
        "`remember` names the outdated fact": f"{named} of {len(outdates)}",
        "`tidy` lists the outdated pair": f"{len(listed)} of {len(outdates)}",
        "Look-alikes listed": f"{len(doubted)} of {len(lookalikes)}",
        "All other pairs listed": str(len(pairs - listed)),
    }
