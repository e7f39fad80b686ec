"""How the two Granite models differ. The values are from each one's config.json and tokenizer."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from lorelog.search.embedders.model_files import GRANITE_ENGLISH, GRANITE_MULTILINGUAL

_UPPER, _LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_CLITIC = "'(?:[stmd]|re|ve|ll)"


@dataclass(frozen=True, slots=True)
class GraniteModel:
    name: str  # on the hub
    activation: Literal["gelu", "silu"]
    global_theta: int  # of the rotary positions, in the layers that see the whole text
    local_theta: int
    marker_ids: tuple[int, int]  # of the tokens that open and close a text
    word_pattern: str  # for a text whose only white space is single spaces

    @property
    def centre(self) -> Path:
        return Path(__file__).parent / "centres" / f"{self.name.partition('/')[2]}.txt"


ENGLISH = GraniteModel(
    GRANITE_ENGLISH,
    "gelu",
    global_theta=80_000,
    local_theta=10_000,
    marker_ids=(50_281, 50_282),
    word_pattern=rf"{_CLITIC}| ?(?:\p{{L}}+|\p{{N}}+|[^ \p{{L}}\p{{N}}]+)",
)
MULTILINGUAL = GraniteModel(
    GRANITE_MULTILINGUAL,
    "silu",
    global_theta=150_000,
    local_theta=160_000,
    marker_ids=(179_934, 179_938),
    word_pattern=(
        rf"[^\p{{L}}\p{{N}}]?(?:{_UPPER}*{_LOWER}+|{_UPPER}+)(?i:{_CLITIC})?"
        r"|\p{N}{1,3}| ?[^ \p{L}\p{N}]+| "
    ),
)
