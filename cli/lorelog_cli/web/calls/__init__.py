"""All that the page can ask, by name."""

from lorelog_cli.web.calls import drafts, entries, network, overview, sessions, settings
from lorelog_cli.web.calls.call import Call

CALLS: dict[str, type[Call]] = {
    "overview": overview.Overview,
    "entries": entries.Find,
    "warm-up": entries.WarmUp,
    "entry": entries.Show,
    "history": entries.History,
    "contested": entries.Contested,
    "remember": entries.Remember,
    "edit": entries.Edit,
    "pin": entries.Pin,
    "share": entries.Share,
    "other-authors": entries.OtherAuthors,
    "forget": entries.Forget,
    "drafts": drafts.Pending,
    "approve": drafts.Approve,
    "dismiss": drafts.Dismiss,
    "sessions": sessions.Latest,
    "session": sessions.Show,
    "forget-session": sessions.Forget,
    "network": network.Devices,
    "settings": settings.Show,
    "set": settings.Change,
}
