"""`lorelog demo`: three real devices on this computer, and a check of each step."""
