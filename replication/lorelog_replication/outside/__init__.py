"""Outside memories: hosted services that hold copies of entries. The log stays the truth.

    interface    what such a service must offer
    mirror       keeps one equal to a chosen set of entries, and maps its hits back to them
    following    works out, without a request, which copies there should be
    uploader     makes the requests that bring that about
    state        a mirror's database, which holds only ids
    memwal       the adapter for MemWal
    engine       MemWal as a home's engine: recall, analyze and verify
    consent      what the engine may send
    accounts     turning it off, and what any account may still hold
    blending     one ranking from its hits and the local ones
    agentcore    the adapter for AWS Bedrock AgentCore

The adapters need extras, so each is imported by its own name.
"""

from lorelog_replication.outside.interface import OutsideError, OutsideMemory, Record
from lorelog_replication.outside.mirror import Mirror

__all__ = ["Mirror", "OutsideError", "OutsideMemory", "Record"]
