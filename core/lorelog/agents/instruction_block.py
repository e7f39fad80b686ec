"""The part of the memory block that holds instructions: whole sections, and where the rest are."""

import os
from collections import namedtuple

from lorelog.agents import wording
from lorelog.documents import layers
from lorelog.documents.layers import PERSONAL, PROJECT, InstructionFile
from lorelog.documents.sections import Section

# Like a fact, it can be made again from its id ("project:0,2") and time, with no text stored.
Extract = namedtuple("Extract", "id changed_us text")

_OPENINGS = {
    PERSONAL: "The user's own instructions, from {}:",
    PROJECT: "The project's instructions, which rank below the user's own, from {}:",
}
_PATH_CHARS = 200


def choose(home: str, agent: str, folder: str | None, budget: float) -> list[Extract]:
    """The higher layer is served first. However small the budget, each file is at least named."""
    paths = layers.files_by_layer(home, folder)
    if not paths:
        return []
    from lorelog.agents.host_instructions import loaded_by

    loaded = loaded_by(agent, folder)
    unloaded = (item for item in paths.items() if os.path.realpath(item[1]) not in loaded)
    files = [file for item in unloaded if (file := layers.read(*item)).sections]
    budget -= sum(wording.tokens(_extract(file, []).text) for file in files)
    extracts = []
    for file in files:
        numbers = []
        for number, section in enumerate(file.sections):
            if (cost := wording.tokens(_shown(section) + "\n")) <= budget:
                numbers.append(number)
                budget -= cost
        extracts.append(_extract(file, numbers))
    return extracts


def as_it_was(home: str, folder: str | None, id: str, changed_us: int) -> Extract | None:
    """None if the id is not an extract's."""
    layer, _, listed = id.partition(":")
    if layer not in _OPENINGS:
        return None
    path = layers.files_by_layer(home, folder).get(layer)
    file = layers.read(layer, path) if path else None
    if file is None or file.changed_us != changed_us:
        return Extract(id, changed_us, f"(The {layer} instructions, which have changed since.)")
    return _extract(file, [n for n in range(len(file.sections)) if str(n) in listed.split(",")])


def is_in(had: dict[str, int], layer: str, section: int, changed_us: int) -> bool:
    """Whether a context that has had these ids, with their times, got that section in its block."""
    listed = (id.partition(":") for id, then_us in had.items() if then_us == changed_us)
    return any(its == layer and str(section) in numbers.split(",") for its, _, numbers in listed)


def _extract(file: InstructionFile, numbers: list[int]) -> Extract:
    lines = [_OPENINGS[file.layer].format(wording.quoted(file.path[-_PATH_CHARS:]))]
    lines += (_shown(file.sections[number]) for number in numbers)
    if left_out := len(file.sections) - len(numbers):
        lines.append(f"Sections left out: {left_out}. They are in that file, and in `recall`.")
    id = f"{file.layer}:{','.join(map(str, numbers))}"
    return Extract(id, file.changed_us, "\n".join(lines))


def _shown(section: Section) -> str:
    return wording.set_off(f"# {section.title}\n" * bool(section.title) + section.text)
