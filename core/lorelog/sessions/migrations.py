"""What `local.db` has gained since version 1."""

# `elapsed` has at most one row. Its count starts at 0 with the latest captured event, and each
# `stored_us` is on that scale.
VERSION_2 = """
CREATE TABLE elapsed(
    clock_us INTEGER NOT NULL, counted_us INTEGER NOT NULL, uncounted_us INTEGER NOT NULL
);
INSERT INTO elapsed SELECT last_us, 0, 0 FROM sessions ORDER BY last_us DESC LIMIT 1;
ALTER TABLE sessions ADD stored_us INTEGER NOT NULL DEFAULT 0;
ALTER TABLE events ADD stored_us INTEGER NOT NULL DEFAULT 0;
ALTER TABLE waiting ADD stored_us INTEGER NOT NULL DEFAULT 0;
UPDATE sessions SET stored_us = last_us - clock_us FROM elapsed;
UPDATE events SET stored_us = at_us - clock_us FROM elapsed WHERE turn IS NOT NULL;
UPDATE waiting SET stored_us = at_us - clock_us FROM elapsed;
CREATE INDEX events_with_turns ON events(stored_us) WHERE turn IS NOT NULL;
ALTER TABLE events ADD is_delegated INTEGER NOT NULL DEFAULT false;
"""
