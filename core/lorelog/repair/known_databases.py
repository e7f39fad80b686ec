from lorelog.memory.local_contents import mend_local as mend_local
