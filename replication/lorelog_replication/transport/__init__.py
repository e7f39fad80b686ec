"""The protocol on real sockets: mutual TLS 1.3 under trio. The store is used from threads only."""
