"""Runs a task for each shard, moves those that are stuck, and notices when one can never finish."""

import asyncio
import concurrent.futures
import time
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import distributed

from ..errors import ShardLostError
from . import _direct
from ._worker import Shard, interrupt, new_name
from ._workers import Workers

# Seconds between looks at the workers.
_PATIENCE = 0.25
# Seconds that a task waits on a paused worker before it goes to another.
_PAUSE = 2.0
# How many workers may die with a task.
_DEATHS = 3


@dataclass(eq=False)
class Task:
    """Work on a shard. If it has `inputs`, it is given the list of their results."""

    shard: Shard
    work: Callable[..., Any]
    inputs: Sequence["Task"] = ()
    name: str = field(default_factory=new_name)
    # Its result, if that came without the scheduler.
    answer: list[Any] = field(default_factory=list)
    future: Any = None
    address: str | None = None
    attended: float = 0
    deaths: int = 0

    def arguments(self) -> list[Any]:
        results = [it.answer[0] if it.answer else it.future for it in self.inputs]
        return [results] if self.inputs else []


class Round:
    """Tasks that succeed or fail together. Leaving its `with` stops those that still run."""

    def __init__(self, workers: Workers, deadline: float, tasks: Sequence[Task]) -> None:
        """Each task must follow its inputs."""
        self._workers, self._client = workers, workers.client
        self._deadline, self._tasks = deadline, tasks
        self._heartbeats: dict[str, float] = {}
        workers.refresh_if_stale()

    def attempt(self) -> None:
        """Ask the workers directly, which answers short tasks sooner than scheduling them does.

        Only for tasks that change nothing: one that is not answered may run twice.
        """
        waiting = list(self._tasks)
        while ready := [it for it in waiting if all(other.answer for other in it.inputs)]:
            calls: _direct.Calls = {}
            for task in ready:
                waiting.remove(task)
                if (address := self._workers.choose(task.shard)) is not None:
                    call = partial(task.work, *task.arguments())
                    calls.setdefault(address, {})[task.name] = call
            answers = self._start(_direct.ask(self._client, calls)).result()
            for task in ready:
                if task.name in answers:
                    task.answer.append(answers[task.name].get())

    def results(self, wanted: Sequence[Task]) -> list[Any]:
        tasks = [task for task in self._tasks if not task.answer]
        for task in tasks:
            self._submit(task)
        futures = self._fetch([task for task in wanted if not task.answer], tasks) if tasks else {}
        return [task.answer[0] if task.answer else futures[task] for task in wanted]

    def _start(self, work: Coroutine[Any, Any, Any]) -> "concurrent.futures.Future[Any]":
        # Talking may hang on a silent worker, so it happens on the client's own thread.
        return asyncio.run_coroutine_threadsafe(work, self._client.loop.asyncio_loop)

    def _submit(self, task: Task) -> None:
        is_bound = task.shard.worker is not None
        task.address, task.attended = self._workers.choose(task.shard), time.monotonic()
        # Until its worker comes, the task waits for one of that name.
        where = task.address or (str(task.shard.worker) if is_bound else None)
        task.future = self._client.submit(
            partial(_direct.resume, task.name, task.work),
            *task.arguments(),
            key=f"hassedb-{new_name()}",
            workers=where,
            allow_other_workers=where is not None and not is_bound,
        )

    def _fetch(self, wanted: list[Task], tasks: list[Task]) -> dict[Task, Any]:
        while True:
            fetch = self._start(self._gather([task.future for task in wanted]))
            try:
                stuck: list[Task] = []
                while not stuck and not concurrent.futures.wait([fetch], _PATIENCE).done:
                    stuck = self._check(tasks, wanted)
                if not stuck:
                    return dict(zip(wanted, fetch.result(), strict=True))
            except distributed.KilledWorker as error:
                raise _deadly(next(it for it in tasks if it.future.key == error.task)) from error
            finally:
                fetch.cancel()
            for task in tasks:
                if task in stuck or any(it in stuck for it in task.inputs):
                    self._client.cancel(task.future)
                    self._submit(task)

    async def _gather(self, futures: list[Any]) -> list[Any]:
        return list(await self._client.gather(futures, asynchronous=True))

    def _check(self, tasks: list[Task], wanted: list[Task]) -> list[Task]:
        """The tasks to move. It fails if no worker has run or held one for the whole deadline."""
        workers = self._workers
        workers.refresh()
        before, self._heartbeats = self._heartbeats, workers.heartbeats()
        live = {at for at, heartbeat in self._heartbeats.items() if heartbeat != before.get(at)}
        given_to = {key: at for at, keys in self._client.processing().items() for key in keys}
        waiting = [it for it in tasks if it not in wanted and not it.future.done()] or wanted
        holders, now = self._client.who_has([it.future for it in waiting]), time.monotonic()

        stuck = []
        for task in tasks:
            at = given_to.get(task.future.key)
            is_running = at is not None and at in live and workers.is_working(at)
            is_held = not live.isdisjoint(holders.get(task.future.key, ()))
            if task not in waiting or is_running or is_held:
                task.attended = now
            elif self._should_move(task, at or task.address, now - task.attended):
                stuck.append(task)
            elif now - task.attended > self._deadline:
                raise self._lost(task, at or task.address)
        return stuck

    def _should_move(self, task: Task, address: str | None, waited: float) -> bool:
        other = self._workers.choose(task.shard)
        if other in (None, address) or self._workers.is_paused(other):
            return False
        if self._workers.is_paused(address):
            return waited > min(_PAUSE, self._deadline / 2)
        # Dask itself moves a task that any worker may run.
        if task.shard.worker is None or address in self._workers:
            return False
        task.deaths += address is not None
        if task.deaths > _DEATHS:
            raise _deadly(task)
        return True

    def _lost(self, task: Task, address: str | None) -> ShardLostError:
        worker = "a worker" if task.shard.worker is None else f"the worker {task.shard.worker}"
        cause = f"no word from {worker}"
        if self._workers.is_paused(address):
            cause = f"{worker} is short of memory, and has been paused"
        return ShardLostError(f"{task.shard} is lost: {cause} for {self._deadline:g} s")

    def __enter__(self) -> "Round":
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if failure is not None:
            futures = [task.future for task in self._tasks if task.future is not None]
            self._start(self._stop(futures, self._tasks[0].shard.job.name))

    async def _stop(self, futures: Sequence[Any], job: str) -> None:
        await self._client.cancel(futures, asynchronous=True)
        await self._client.run(interrupt, job, on_error="ignore")


def _deadly(task: Task) -> ShardLostError:
    return ShardLostError(f"{task.shard} is lost: each worker that took it died")
