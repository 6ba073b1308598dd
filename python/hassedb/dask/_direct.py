"""Calls that go straight to the workers. Dask takes longer to schedule a task than a search takes.

A worker answers the calls that it can within a moment. The others become tasks, and if one has
been begun by then, its task only waits for it.
"""

import asyncio
import concurrent.futures
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from ._kept import current_worker

# Seconds for which a worker answers, and for which the client waits for that.
_MOMENT, _SILENCE = 0.1, 0.5
# Seconds for which a call that has ended waits for its task.
_UNCLAIMED = 60

# By the name of the task.
_begun: "dict[str, concurrent.futures.Future[Answer]]" = {}

Calls = dict[str, dict[str, Callable[[], Any]]]


@dataclass(frozen=True)
class Answer:
    """What a call returned or raised."""

    result: Any = None
    error: Exception | None = None

    def get(self) -> Any:
        if self.error is not None:
            raise self.error
        return self.result


async def ask(client: Any, calls: Calls) -> dict[str, Answer]:
    """The answers to some of the calls, which are given by address and by the name of the task."""
    replies = {}
    # Tasks deal with workers that are silent or gone.
    with suppress(TimeoutError):
        asking = client.run(answer_briefly, calls, workers=list(calls), on_error="ignore")
        replies = await asyncio.wait_for(asking, _SILENCE)
    return {name: answer for reply in replies.values() for name, answer in reply.items()}


async def answer_briefly(calls: Calls, dask_worker: Any) -> dict[str, Answer]:
    answers, end = {}, time.monotonic() + _MOMENT
    state = dask_worker.state
    for name, call in calls[dask_worker.address].items():
        if dask_worker.status.name != "running" or state.executing_count >= state.nthreads:
            break
        begun = _begun[name] = dask_worker.executor.submit(_answer, call, dask_worker)
        ending = asyncio.wrap_future(begun)
        await asyncio.wait([ending], timeout=end - time.monotonic())
        if not begun.done() or begun.cancelled():
            ending.add_done_callback(partial(_expire, name))
            break
        answers[name] = begun.result()
        _begun.pop(name, None)
    return answers


def _answer(call: Callable[[], Any], worker: Any) -> Answer:
    current_worker.set(worker)
    try:
        return Answer(call())
    except Exception as error:
        return Answer(error=error)


def _expire(name: str, ended: "asyncio.Future[Answer]") -> None:
    ended.get_loop().call_later(_UNCLAIMED, _begun.pop, name, None)


def resume(name: str, work: Callable[..., Any], *arguments: Any) -> Any:
    """The task of this name."""
    begun = _begun.pop(name, None)
    # One that has not started may be queued behind this very task.
    if begun is None or begun.cancel():
        return work(*arguments)
    return begun.result().get()
