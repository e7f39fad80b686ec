"""The workspace's traffic beside the sync: members' signed calls, and its back end's."""
