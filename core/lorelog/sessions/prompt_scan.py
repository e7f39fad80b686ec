"""What a hook passes on of a prompt: only what was typed, word for word, and never a secret."""

from collections import namedtuple

from lorelog.secrets import mask_secrets
from lorelog.sessions.remember_requests import requests_in
from lorelog.sessions.typed import borrows_words, has_anothers_label, sentences, typed_text

# `asked` are the texts to remember, and `refused` counts those left out for a secret.
# `typed` is the rest, for an extractor: one sentence a line.
PromptScan = namedtuple("PromptScan", "asked refused typed")


def scan_prompt(prompt: str) -> PromptScan:
    original = typed_text(prompt.encode(errors="replace").decode())
    # A secret may be known by a word in another sentence, so all is masked at once. Whatever the
    # masking has touched is then no longer part of the original.
    typed = mask_secrets(original)
    requests = requests_in(typed)
    wanted = [typed[asked:end].strip() for _, asked, end in requests]
    asked = [text for text in wanted if text in original]
    rest = (
        typed[start:end]
        for start, end in sentences(typed)
        if not any(start < high and low < end for low, _, high in requests)
        and not has_anothers_label(typed[typed.rfind("\n", 0, start) + 1 : end])
    )
    own = [one for one in rest if one in original and not borrows_words(one)]
    return PromptScan(asked, len(wanted) - len(asked), "\n".join(own))
