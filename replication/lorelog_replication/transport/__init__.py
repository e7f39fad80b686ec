"""The protocol on real sockets: mutual TLS 1.3 under trio. It needs only the engine.

The replica's calls block, so they are made from threads only. Read in this order:

    sync_node           `SyncNode`, which puts the rest together
    driver              moves bytes between the connections and the protocol's swarm
    peering             connections in both directions, from `dialler` and `listener`
    sync_round, gossip  syncing once with every peer; staying in sync with a few
    joining             the two sides of using an invite
    port, discovery     where a node listens; finding members by mDNS
    service_state       what a home's service tells its other processes, as does `service_sync`
"""
