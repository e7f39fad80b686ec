"""Moved to `protocol.invites`."""

from lorelog_replication.protocol.invites import Code, Invites, kind_of, make_code

__all__ = ["Code", "Invites", "kind_of", "make_code"]
