"""Puts a `lorelog.Memory` on the network. Use `Node` under trio, and `BackgroundNode` elsewhere."""

import logging

from lorelog_replication.background import BackgroundNode
from lorelog_replication.node import Node
from lorelog_replication.transport.sync_round import PeerResult, SyncReport

# What went wrong with a peer is in reports and in `status`; the log is for those who ask for it.
logging.getLogger("lorelog").addHandler(logging.NullHandler())

__all__ = ["BackgroundNode", "Node", "PeerResult", "SyncReport"]
