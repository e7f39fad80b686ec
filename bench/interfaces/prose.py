"""Text that nothing was tuned on: sentences from the installed standard library's docstrings."""

import ast
import re
import sysconfig
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from random import Random

from lorelog.secrets import find_secret

_SENTENCE = re.compile(r"(?:^|(?<=\. ))[A-Z][ -~]{30,80}?\.(?= |$)")


def texts(seed: int = 0) -> Iterator[str]:
    """Endless pairs of sentences, no two the same."""
    random, seen, every = Random(seed), set[str](), sentences()
    while True:
        text = " ".join(random.sample(every, 2))
        if text not in seen and not find_secret(text):
            seen.add(text)
            yield text


@cache
def sentences() -> list[str]:
    root, found = Path(sysconfig.get_path("stdlib")), set[str]()
    for path in (*root.glob("*.py"), *root.glob("*/*.py")):
        if path.parent.name not in ("test", "site-packages"):
            for node in ast.walk(ast.parse(path.read_bytes())):
                if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
                    found.update(
                        _SENTENCE.findall(" ".join((ast.get_docstring(node) or "").split()))
                    )
    return sorted(found)
