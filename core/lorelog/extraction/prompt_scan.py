from lorelog.sessions.prompt_scan import *  # noqa: F403
