"""Plain text, one fact a line. Bullets are dropped, and so are lines that start with `# `."""

import re
from collections.abc import Iterator

from lorelog.import_export.documents import Document
from lorelog.import_export.results import Finding, ImportedRecord, Remark

_BULLET = re.compile(r"[-*+\u2022]\s+")
_RULE = re.compile(r"[-=*_`]+")
_COMMENT = re.compile(r"#+\s")


def read(document: Document) -> Iterator[Finding]:
    for number, text in document.lines():
        if _COMMENT.match(text):
            yield Remark("Lines that start with # were taken for comments.")
        elif text and not _RULE.fullmatch(text):
            bullet = _BULLET.match(text)
            yield ImportedRecord(number, {"text": text[bullet.end() :] if bullet else text})
