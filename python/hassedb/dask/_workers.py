"""The workers of a cluster, and which of them a shard goes to."""

import time
from contextlib import suppress
from typing import Any

from distributed.comm import get_address_host, resolve_address

from ._worker import Shard

# Seconds for which the list of workers is good enough to start with.
_FRESH = 1.0


class Workers:
    """What the scheduler last said of each worker, by its address."""

    def __init__(self, client: Any) -> None:
        self.client = client
        self._known: dict[str, dict[str, Any]] = {}
        self._asked = -_FRESH

    def refresh(self) -> None:
        self._known = self.client.scheduler_info(n_workers=-1)["workers"]
        self._asked = time.monotonic()

    def refresh_if_stale(self) -> None:
        if time.monotonic() - self._asked >= _FRESH:
            self.refresh()

    def __contains__(self, address: str | None) -> bool:
        return address in self._known

    def heartbeats(self) -> dict[str, float]:
        return {address: worker["last_seen"] for address, worker in self._known.items()}

    def is_paused(self, address: str | None) -> bool:
        """Whether it starts no task, as when it is short of memory."""
        return address in self._known and self._known[address]["status"] == "paused"

    def is_working(self, address: str) -> bool:
        """Whether it starts tasks, or is still finishing some."""
        counts = self._known[address]["metrics"].get("task_counts", {})
        return not self.is_paused(address) or counts.get("executing", 0) > 0

    def choose(self, shard: Shard) -> str | None:
        """A worker that sees a shard. It is the same each time, which has it open and cached."""
        able = sorted(self._known if shard.worker is None else self._called(str(shard.worker)))
        if not able:
            return None
        usual = able[shard.rank % len(able)]
        running = [address for address in able if self._known[address]["status"] == "running"]
        return running[shard.rank % len(running)] if running and usual not in running else usual

    def _called(self, name: str) -> list[str]:
        """The worker with a name or address, or else those on the host that it names."""
        if named := [at for at, worker in self._known.items() if name in (str(worker["name"]), at)]:
            return named
        host = name
        # Most names are not addresses.
        with suppress(ValueError, OSError):
            address = resolve_address(name)
            if address in self._known:
                return [address]
            # A worker that restarts has another port, but the same disk.
            host = get_address_host(address)
        return [address for address, worker in self._known.items() if worker["host"] == host]
