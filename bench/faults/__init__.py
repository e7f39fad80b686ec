"""Real services in network namespaces, put through faults. As root: `python -m bench.faults`."""
