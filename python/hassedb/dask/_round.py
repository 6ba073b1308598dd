"""Runs a task for each shard, and notices when one can no longer finish."""

import asyncio
import concurrent.futures
import time
from collections.abc import Callable, Sequence
from typing import Any

import distributed

from ..errors import ShardLostError
from ._worker import Shard, interrupt, new_name

# Seconds between looks at the workers.
_PATIENCE = 0.25


class Round:
    """Tasks that succeed or fail together. Leaving its `with` stops those that still run."""

    def __init__(self, client: Any, deadline: float) -> None:
        self._client, self._deadline = client, deadline
        self._tasks: dict[Any, Shard] = {}
        self._heartbeats: dict[str, float] = {}
        self._workers = sorted(client.nthreads())

    def submit(self, shard: Shard, task: Callable[..., Any], *inputs: Any) -> Any:
        # Going to the same worker each time finds the shard in its cache.
        usual = self._workers[shard.number % len(self._workers)] if self._workers else None
        where = shard.worker or usual
        future = self._client.submit(
            task,
            *inputs,
            key=f"hassedb-{new_name()}",
            workers=where,
            allow_other_workers=bool(where) and shard.worker is None,
        )
        self._tasks[future] = shard
        return future

    def results(self, wanted: Sequence[Any], inputs: Sequence[Any] = ()) -> list[Any]:
        """The results of the `wanted` tasks, which may wait for `inputs`."""
        attended = dict.fromkeys(self._tasks, time.monotonic())
        # Fetching may hang on a silent worker, so it too happens on the client's own thread.
        fetch = asyncio.run_coroutine_threadsafe(
            self._gather(wanted), self._client.loop.asyncio_loop
        )
        try:
            while not concurrent.futures.wait([fetch], _PATIENCE).done:
                self._check([it for it in inputs if not it.done()] or wanted, attended)
            return fetch.result()
        except distributed.KilledWorker as error:
            shard = next(shard for it, shard in self._tasks.items() if it.key == error.task)
            raise ShardLostError(f"{shard} is lost: each worker that took it died") from error
        finally:
            fetch.cancel()

    async def _gather(self, futures: Sequence[Any]) -> list[Any]:
        return list(await self._client.gather(list(futures), asynchronous=True))

    def _check(self, waiting: Sequence[Any], attended: dict[Any, float]) -> None:
        """Fail if no live worker has run or held some task for the length of the deadline."""
        workers = self._client.scheduler_info(n_workers=-1)["workers"]
        before, self._heartbeats = (
            self._heartbeats,
            {at: it["last_seen"] for at, it in workers.items()},
        )
        live = {at for at, heartbeat in self._heartbeats.items() if heartbeat != before.get(at)}
        running = {
            key for at, keys in self._client.processing().items() if at in live for key in keys
        }
        holders, now = self._client.who_has(list(waiting)), time.monotonic()
        for future, shard in self._tasks.items():
            if (
                future not in waiting
                or future.key in running
                or live.intersection(holders.get(future.key, ()))
            ):
                attended[future] = now
            elif now - attended[future] > self._deadline:
                worker = f"the worker {shard.worker}" if shard.worker else "a worker"
                raise ShardLostError(
                    f"{shard} is lost: no word from {worker} for {self._deadline:g} s"
                )

    def __enter__(self) -> "Round":
        return self

    def __exit__(self, *_: object) -> None:
        if unfinished := [future for future in self._tasks if not future.done()]:
            job, loop = self._tasks[unfinished[0]].job.name, self._client.loop.asyncio_loop
            asyncio.run_coroutine_threadsafe(self._stop(unfinished, job), loop)

    async def _stop(self, futures: Sequence[Any], job: str) -> None:
        await self._client.cancel(futures, asynchronous=True)
        await self._client.run(interrupt, job, on_error="ignore")
