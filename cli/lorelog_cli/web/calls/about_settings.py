"""Each setting's place, label and help on the page, and the command if only that may change it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class About:
    group: str
    label: str
    help: str
    command: str | None


# The page may change only these. The others open a port or send data elsewhere.
_CHANGEABLE = {"name", "device_name", "unasked", "agent_drafts", "turns", "no_capture", "autostart"}
_CHANGEABLE |= {"extract", "team", "never_share", "mdns", "download_model"}
_COMMANDS = {
    "extractor": "extract --extractor NAME",
    "extract_remotely": "extract --extractor NAME",
    "team_repos": "team use NAME",
    "archive": "archive add STORAGE",
    "archive_personal": "archive add STORAGE --include-me",
    "engine": "engine on",
    "engine_personal": "engine on --include-me",
}
_GROUPS = {
    "You": [
        ("name", "Your name", "Teammates see it on what you write."),
        ("device_name", "This device's name", "It tells your computers apart."),
    ],
    "Agents": [
        ("unasked", "Give facts unasked", "For prompts, files and failed commands."),
        ("agent_drafts", "Ask before saving", "Agents' own writes wait as drafts."),
        ("turns", "Record prompts and replies", "Agents can recall excerpts of them."),
        ("no_capture", "Never record in", "Repositories, with commas between."),
        ("autostart", "Let agents start the service", "It syncs, and keeps the model loaded."),
        ("extract", "Find memories in prompts", "Review makes drafts, and Auto saves them."),
        ("extractor", "Extractor", "It finds the memories in prompts."),
        ("extract_remotely", "Extractor that may be sent prompts", "No other gets any."),
    ],
    "Team": [
        ("team", "Write team entries", "This computer receives them either way."),
        ("never_share", "Never share from", "Repositories, with commas between."),
        ("mdns", "Find members on the local network", "From the service's next start."),
        ("team_repos", "Repositories' teams", "The others are the first team's."),
        ("listen", "Address for sync", "Other devices connect to it."),
    ],
    "Search": [
        ("download_model", "Download the model when it is needed", "This page never does."),
        ("embedder", "Search model", "A remote one is sent entries' text."),
        (
            "embed_personal",
            "Send personal entries to a remote model",
            "If not, keywords find them.",
        ),
    ],
    "Archive": [
        ("archive", "Storage", "It keeps an encrypted copy of the team's entries."),
        ("archive_personal", "Storage that may hold personal entries", "Only you can read them."),
        ("archive_batch", "Entries in a batch", "0 suits the storage."),
        ("archive_quiet", "Quiet seconds before a batch", "0 suits the storage."),
        ("archive_vectors", "Store vectors too", "They spare a new computer the embedding."),
    ],
    "MemWal": [
        ("engine", "Memory engine", "With MemWal, entries are also mirrored there."),
        ("engine_personal", "Account that may be sent personal entries", "No other gets any."),
        ("memwal_url", "Relayer's address", "Without one, it is the public relayer."),
        ("memwal_namespace", "Namespace", "The entries are filed under it in MemWal."),
    ],
    "If this computer hosts a workspace": [
        ("workspace_retention", "Days for which uploads are kept", "0 keeps them for ever."),
        ("workspace_quota", "Evaluations a month for each person", "0 allows any number."),
        ("workspace_backend", "Where its memory is kept", "Here alone, or in AgentCore too."),
    ],
}
_WORDS = {name: (group, *words) for group, rows in _GROUPS.items() for name, *words in rows}

IN_ORDER = tuple(_WORDS)


def about(name: str) -> About:
    group, label, help = _WORDS.get(name, ("Other", name, ""))
    command = "lorelog " + _COMMANDS.get(name, f"config set {name} VALUE")
    return About(group, label, help, None if name in _CHANGEABLE else command)
