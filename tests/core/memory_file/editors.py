"""An editor for tests: it loads the memory file once, and saves whatever its buffer holds."""

from lorelog.memory_file import lines


class Editor:
    def __init__(self, memory):
        memory.file.update()
        self.path = memory.file.path
        self.buffer = self.path.read_text()

    def type(self, *new):
        self.buffer += "".join(f"{line}\n" for line in new)
        return self

    def change(self, old, new):
        assert old in self.buffer
        self.buffer = self.buffer.replace(old, new, 1)
        return self

    def line(self, start):
        return next(line for line in self.buffer.split("\n") if line.startswith(start))

    def remove(self, start):
        return self.change(f"\n{self.line(start)}\n", "\n")

    def save(self):
        self.path.write_text(self.buffer)
        return self


def holding(memory, *texts):
    return memory.remember_many({"text": text} for text in texts)


def shown(memory):
    """The texts of the file's lines in order, with no call that might bring it up to date."""
    copy = lines.read(memory.file.path.read_bytes())
    return [lines.parse(0, s).text for s in copy.lines if s and not lines.is_comment(s)]


def requests(memory):
    return sorted(draft.entry.text for draft in memory.drafts.pending())
