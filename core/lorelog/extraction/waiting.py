from lorelog.sessions.waiting import *  # noqa: F403
