"""Files to import, as each tool writes them."""

import base64
import io
import json
import uuid
from random import Random

DATE = "2026-03-02T08:05:11Z"


def exported(memory, format="jsonl"):
    file = io.StringIO(newline="")
    memory.export(file, format)
    return file.getvalue()


def load(memory, text, **options):
    return memory.import_file(io.StringIO(text, newline=""), **options)


def lines(*objects):
    return "".join(json.dumps(one) + "\n" for one in objects)


def folder_of(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


def random_id(seed):
    return str(uuid.UUID(bytes=Random(seed).randbytes(16), version=4))


def mem0(*texts, **wrapper):
    items = [{"id": random_id(n), "memory": text} for n, text in enumerate(texts)]
    return json.dumps({"results": items, **wrapper}, indent=2)


def engram(*observations):
    usual = {"session_id": "s", "scope": "project", "created_at": "2026-03-02 08:05:11"}
    rows = [{"id": n, **usual, **row} for n, row in enumerate(observations, 1)]
    return json.dumps({"version": "0.1.0", "sessions": [], "observations": rows, "prompts": None})


def lightbulb(*operations):
    """The id of the nth is its number, 64 times."""
    return lines(
        *(
            {"id": str(n) * 64, "author": "k", "seq": n, "at": 1772438711, "op": usual | op}
            for n, op in enumerate(operations, 1)
            for usual in [{"t": "remember", "scope": "team", "replaces": []}]
        )
    )


def lvis_note(title, body, **details):
    details = {"id": random_id(title), "state": "active", "createdAt": DATE} | details
    data = base64.urlsafe_b64encode(json.dumps(details).encode()).decode().rstrip("=")
    return f"<!-- lvis:kind=memory -->\n<!-- lvis:memory-meta:{data} -->\n# {title}\n\n{body}\n"
