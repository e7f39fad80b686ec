"""A new call must not reach only one of a caller's two homes by accident.

If this fails, override the call for several teams, or list it under the reason that it need not be.
"""

import pytest

from lorelog import Memory
from lorelog.agents.caller import Caller
from lorelog.drafts.drafts import Drafts
from lorelog.memory.routed_drafts import RoutedDrafts
from lorelog.memory.routed_writes import RoutedCaller
from lorelog.memory.several_teams import SeveralTeams

MEMORY = {
    "It goes through a routed caller or routed drafts": "caller delegate forget propose remember",
    "It asks `homes`": """
        changes erasure_pending export file forget_namespace labels recall sessions unchecked_files
    """,
    "It is about the team's home, which the commands open for each team": """
        catch_up check_sharing home is_served network rebuild repos require_member settings
        stored_secrets verify
    """,
    "It is the same in every home": "documents load_model open path_meant unload_model",
}
DRAFTS = {
    "It goes through routed calls": "dismiss grant_pins",
    "It is about what only the first home has": "request_forgets sessions_of settle",
}


@pytest.mark.parametrize(
    ("plain", "routed", "reasons"),
    [(Memory, SeveralTeams, MEMORY), (Drafts, RoutedDrafts, DRAFTS), (Caller, RoutedCaller, {})],
)
def test_each_public_call_is_routed_or_has_a_reason_not_to_be(plain, routed, reasons):
    unrouted = {name for name in dir(plain) if name[0] != "_" and name not in vars(routed)}

    assert unrouted == set(" ".join(reasons.values()).split())
