"""Moved to `job_runner`."""

from lorelog_replication.job_runner import running_jobs as running_jobs
