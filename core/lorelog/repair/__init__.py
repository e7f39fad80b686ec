"""Mending a damaged home. `lorelog_replication.repair` runs these steps, and fetches between them.

1. `mend_files` makes each damaged file again from what is left of it, or from its second copy.
   Nothing that can be read is dropped, so the service does this by itself.
2. Operations that could not be read are listed in the log's damage table. An ordinary sync gets
   them back from a peer or the archive. Meanwhile their entries show as they last were.
3. `settle` stops waiting for those that nobody supplied. It writes an entry again where its row is
   still good, and names the rest as lost. That signs new operations, so a person must agree.
"""

from lorelog.repair.files import damaged_files, mend_files
from lorelog.repair.report import Repaired
from lorelog.repair.settling import plan, settle

__all__ = ["Repaired", "damaged_files", "mend_files", "plan", "settle"]
