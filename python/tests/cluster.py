"""A real scheduler and workers, as processes on loopback."""

import os
import subprocess
import sys
import time

import distributed

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster:
    def __init__(self, folder):
        self.folder, self.workers = folder, {}
        self.file = ["--scheduler-file", str(folder / "scheduler.json")]
        self.scheduler = self._start("scheduler", "--port", "0")
        self.client = distributed.Client(scheduler_file=self.file[1], timeout=60)

    def _start(self, *arguments):
        command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK, *self.file]
        environment = os.environ | {
            "DASK_TEMPORARY_DIRECTORY": str(self.folder),
            # So that a task is moved only if HasseDB moves it.
            "DASK_DISTRIBUTED__SCHEDULER__WORK_STEALING": "False",
        }
        with (self.folder / "log").open("a") as log:
            return subprocess.Popen(command, stdout=log, stderr=log, env=environment)

    def fill(self, *names):
        """Start each of these workers that is not running."""
        for name in names:
            if name not in self.workers or self.workers[name].poll() is not None:
                self.workers[name] = self._start(
                    "worker", "--name", name, "--nthreads", "1", "--no-nanny"
                )
        self.client.wait_for_workers(len(names), timeout=60)

    def address(self, name):
        workers = self.client.scheduler_info(n_workers=-1)["workers"]
        [address] = [at for at, it in workers.items() if str(it["name"]) == name]
        return address

    def stop(self, name):
        """Kill a worker, and wait until the scheduler knows."""
        address = self.address(name)
        self.workers[name].kill()
        self.workers.pop(name).wait()
        while address in self.client.nthreads():
            time.sleep(0.02)

    def close(self):
        self.client.close()
        for process in [*self.workers.values(), self.scheduler]:
            process.kill()
            process.wait()
