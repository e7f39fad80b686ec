"""Asking connected peers for the vectors that this home lacks, a request's worth at a time.

Vectors are a cache, so nothing that goes wrong here fails a sync. What does not come is embedded.
"""

import logging
import math
from contextlib import ExitStack
from functools import cache, partial

import trio
from trio.to_thread import run_sync

from lorelog import LorelogError, limits
from lorelog.errors import ClosedError
from lorelog.search.exchange import Lacking, VectorExchange
from lorelog.search.index import Embedded
from lorelog_replication.protocol.messages import WantVectors
from lorelog_replication.protocol.session import SyncSession
from lorelog_replication.transport.driver import Driver

logger = logging.getLogger("lorelog.sync")


class VectorFetcher:
    def __init__(self, exchange: VectorExchange, driver: Driver) -> None:
        self._exchange = exchange
        self._driver = driver

    async def fetch(self) -> bool:
        """Ask each peer in turn, while enough are lacking. Returns whether enough still are."""
        exchange = self._exchange
        try:
            model = await run_sync(exchange.wanted_model) if self._peers() else None
            if model:
                while await run_sync(lambda: exchange.is_receiving):  # noqa: ASYNC110
                    await trio.sleep(limits.VECTOR_WAIT_SECONDS)
                with ExitStack() as stack:
                    await run_sync(stack.enter_context, exchange.receiving())
                    return await self._ask_each()
        except LorelogError as error:
            logger.warning("cannot take vectors from peers: %s", error)
        return False

    async def keep_fetching(self) -> None:
        """Fetch when a peer connects or has brought many entries, and again while many lack."""
        received: dict[SyncSession, int] = {}  # how many operations each had brought, at last look
        retry_at = math.inf

        def is_due() -> bool:
            least, counts = limits.MIN_TRAVELLING_VECTORS, self._received()
            has_news = any(n - received.get(peer, -least) >= least for peer, n in counts.items())
            return has_news and not self._driver.swarm.is_catching_up

        while True:
            try:
                with trio.move_on_at(retry_at):
                    await self._driver.until(is_due)
            except ClosedError:
                return
            received = self._received()
            still_lacks = await self.fetch()
            retry_at = (
                trio.current_time() + limits.VECTOR_RETRY_SECONDS if still_lacks else math.inf
            )

    def _peers(self) -> list[SyncSession]:
        return [session for session in tuple(self._driver.swarm.sessions) if session.offers_vectors]

    def _received(self) -> dict[SyncSession, int]:
        return {peer: peer.reconciler.received for peer in self._peers() if peer.reconciler}

    async def _ask_each(self) -> bool:
        exchange, peers = self._exchange, self._peers()
        while (model := await run_sync(exchange.wanted_model)) and peers:
            peer = peers.pop()
            if peer.vectors.is_idle and not await run_sync(exchange.is_refused, peer.device):
                await self._take_from(peer, model)
        return model is not None

    async def _take_from(self, peer: SyncSession, model: str) -> None:
        exchange, patience = self._exchange, limits.SYNC_STALL_SECONDS
        intake_of = cache(exchange.intake)  # It loads the model, so it waits until some have come.
        generation = await run_sync(lambda: exchange.generation)
        page = await self._ask(peer, model, after=0)
        while page:
            with trio.move_on_after(patience) as waiting:
                await self._driver.until(lambda: peer.vectors.is_idle or peer.ending is not None)
            if waiting.cancelled_caught or not (answer := peer.vectors.take_answer()):
                return
            # Embedding waits meanwhile, so a peer must not be able to draw this out.
            earned = len(answer) / limits.MIN_VECTORS_PER_SECOND
            left = waiting.deadline - trio.current_time() + earned
            patience = max(0, min(left, limits.SYNC_STALL_SECONDS))
            answered = zip(page, answer, strict=False)
            entries = [Embedded(one.number, *held) for one, held in answered if held]
            # The peer makes its next answer while this one is checked and stored.
            page = await self._ask(peer, model, after=page[len(answer) - 1].number)
            intake = await run_sync(intake_of, model, peer.device) if entries else None
            if intake and not await run_sync(intake.take, entries, generation):
                _, name = self._driver.swarm.holdings.access.display_names(peer.device)
                logger.warning("dropped the vectors from %s, since they failed the check", name)
                return

    async def _ask(self, peer: SyncSession, model: str, after: int) -> list[Lacking]:
        """Ask for those that lack vectors after that entry's number, and return which they are."""
        if page := await run_sync(self._exchange.lacking, model, peer.vectors.scopes, after):
            request = WantVectors(model, [(one.id, one.text_hash) for one in page])
            await self._driver.call(partial(peer.vectors.ask, request))
        return page
