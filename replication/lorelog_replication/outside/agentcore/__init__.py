"""AgentCore as a mirror. `adapter` says which requests to make, and `service` sends them."""

from lorelog_replication.outside.agentcore.adapter import AgentCore

__all__ = ["AgentCore"]
