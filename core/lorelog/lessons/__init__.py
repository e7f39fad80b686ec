"""Lessons: what several sessions show and no single one does. A wrong one costs more than a miss.

lesson        what is found, and from what
directives    reads a correction out of a prompt
corrections   finds those that keep being repeated
shell         reads a command, and tells whether another does the same job
commands      finds those that fail, and the one that then works
evaluation    `find_lessons`, a pure function, and `evaluate`, which leaves drafts
"""

from lorelog.lessons.evaluation import evaluate, find_lessons
from lorelog.lessons.lesson import Lesson

__all__ = ["Lesson", "evaluate", "find_lessons"]
