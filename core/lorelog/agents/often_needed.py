"""The facts that agents on this computer have often needed, by the counts in `local.db`.

A count is halved for each month since the fact was last given. Being in the memory block renews
that date and is no sign of need, so the count is also scaled by the share of the times that were
needs. A fact therefore cannot stay in the block by having been there. Hooks import this.
"""

from lorelog.repos.for_hooks import local_rows

_HALF_LIFE_US = 30 * 86_400 * 10**6
_LEAST_NEEDED = 2
_LEAST_WEIGHT = 0.5
_MOST = 1_000  # of all repositories together
_WEIGHT = f"needed * needed * pow(0.5, max(0, ? - last_us) / {_HALF_LIFE_US}.0) / times"
_IDS = (
    f"SELECT id, {_WEIGHT} AS weight FROM given WHERE needed >= {_LEAST_NEEDED} "
    f"AND weight >= {_LEAST_WEIGHT} ORDER BY weight DESC LIMIT {_MOST}"
)


def ids(home: str, now_us: int) -> list[str]:
    """The most needed first."""
    return [id for id, _ in local_rows(home, _IDS, now_us)]
