from lorelog.entries.sharing import cascade_forgets as cascade_forgets
from lorelog.entries.sharing import dead_links as dead_links
