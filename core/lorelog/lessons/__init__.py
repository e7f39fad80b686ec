"""Finds lessons: what several recorded sessions show, and no single one does.

A wrong lesson costs more than a missed one, so the rules are strict. Start with `evaluation`.

lesson        a lesson, and the moments that it is drawn from
directives    reads a correction out of a prompt
corrections   finds those that keep being repeated
shell         reads a command, and tells whether another does the same job
commands      finds those that fail, and the one that then works
signs         whether one session, while it runs, has shown something worth saving
evaluation    `find_lessons`, a pure function, and `evaluate`, which leaves drafts
"""

from lorelog.lessons.evaluation import evaluate, find_lessons
from lorelog.lessons.lesson import Lesson

__all__ = ["Lesson", "evaluate", "find_lessons"]
