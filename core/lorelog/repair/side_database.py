from lorelog.engine.store.side_database import SideDatabase as SideDatabase
from lorelog.engine.store.side_database import TableGroup as TableGroup
