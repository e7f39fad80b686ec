"""All that the page can ask, by name."""

from lorelog_cli.web.calls import drafts, entries, network, overview, sessions, settings
from lorelog_cli.web.calls.call import Call

CALLS: dict[str, type[Call]] = {
    "overview": overview.Overview,
    "entries": entries.Find,
    "warm-up": entries.WarmUp,
    "entry": entries.ShowEntry,
    "history": entries.EntryHistory,
    "contested": entries.Contested,
    "remember": entries.Remember,
    "edit": entries.EditEntry,
    "pin": entries.Pin,
    "share": entries.Share,
    "other-authors": entries.OtherAuthors,
    "forget": entries.ForgetEntry,
    "drafts": drafts.PendingDrafts,
    "approve": drafts.Approve,
    "dismiss": drafts.Dismiss,
    "sessions": sessions.Latest,
    "session": sessions.ShowSession,
    "forget-session": sessions.ForgetSession,
    "network": network.Devices,
    "settings": settings.ShowSettings,
    "set": settings.ChangeSetting,
}
