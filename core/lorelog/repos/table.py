from lorelog.entries.repo_table import VERSION_2 as VERSION_2
