"""What passes between a member's computer and the workspace beside the sync: signed calls."""
