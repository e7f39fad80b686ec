"""Running one test under asyncio and under trio."""

import asyncio
import inspect
from functools import partial

import anyio
import pytest


def on_both_loops(test):
    def run(loop, **fixtures):
        anyio.run(partial(test, **fixtures), backend=loop)

    names = ["loop", *inspect.signature(test).parameters]
    run.__signature__ = inspect.Signature(
        [inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY) for name in names]
    )
    return pytest.mark.parametrize("loop", ["asyncio", "trio"])(run)


async def cancel_natively(*tasks):
    """With `Task.cancel`, which ignores anyio's shields, and more than once."""
    for _ in range(3):
        for task in tasks:
            task.cancel()
        await asyncio.sleep(0.005)
