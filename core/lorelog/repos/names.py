from lorelog.base.repo_names import canonical as canonical
from lorelog.base.repo_names import repository_name as repository_name
