from lorelog.sessions.typed import *  # noqa: F403
