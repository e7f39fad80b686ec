from lorelog.repos.never_share import NeverShare as NeverShare
