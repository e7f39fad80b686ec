import pytest

from lorelog import SyncError
from lorelog.base.times import now_us
from lorelog.workspace.host import WorkspaceHost
from lorelog.workspace.requests import ListTokens, SetRole
from lorelog_replication import Node
from tests.builders import texts
from tests.workspaces import person_of, session_with_a_lesson


async def test_a_member_is_added_logs_in_and_uploads_over_real_connections(homes):
    hours_off = 0
    a, w = homes.open("a"), homes.open("w")
    b = homes.open("b", clock=lambda: now_us() + hours_off * 3600 * 10**6)
    async with (
        Node.open(a, gossip=False) as admin,
        Node.open(b, listen=False, gossip=False) as member,
    ):
        async with Node.open(w, gossip=False) as joining:
            await joining.join(await admin.invite(workspace=True))
            with pytest.raises(SyncError, match="workspace serve` is not running"):
                await admin.workspace.call(ListTokens(), list)
        w.remember("extracted", scope="workspace")
        await member.join(await admin.invite())

        with WorkspaceHost(w) as workspace_host:
            async with Node.open(w, gossip=False, workspace_host=workspace_host) as server:
                await server.sync()
                await admin.workspace.call(SetRole(person_of(b), "member"), object)
                await member.workspace.login()
                assert texts(b) == ["extracted"]

                member.workspace.membership.uploads.set_mode("full")
                session_with_a_lesson(b.home, "s1")
                await member.sync()
                assert [draft.source for draft in b.drafts.pending()] == ["workspace"]

                hours_off = -5
                assert await member.workspace.call(ListTokens(), list) == []

        with pytest.raises(SyncError, match="cannot reach the workspace"):
            await member.workspace.call(ListTokens(), list)
