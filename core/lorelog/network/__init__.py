"""The network as a person deals with it: members, reviews, and what is known of each peer."""
