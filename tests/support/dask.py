"""A real Dask scheduler and workers, each a process of its own, on this machine's loopback."""

import subprocess
import sys
from contextlib import ExitStack

import distributed

from tests.support.processes import environ, free_port


class Dask(ExitStack):
    def __init__(self, folder, n_workers=2):
        super().__init__()
        self._folder = folder
        self._port = free_port()
        self.address = f"tcp://127.0.0.1:{self._port}"
        self.workers = []
        self._log = self.enter_context((folder / "dask.log").open("w"))
        self.start_scheduler()
        for _ in range(n_workers):
            self.start_worker()
        self.client.wait_for_workers(n_workers, 120)

    def start_scheduler(self):
        self.scheduler = self._start(
            "scheduler", f"--port={self._port}", "--dashboard-address=127.0.0.1:0"
        )
        self.client = distributed.Client(self.address, timeout=60, set_as_default=False)
        self.callback(self.client.close)

    def start_worker(self):
        """With no nanny, so that one that is killed stays dead."""
        options = "--no-nanny", "--nthreads=1", "--dashboard-address=127.0.0.1:0"
        self.workers.append(self._start("worker", self.address, *options))

    def held(self):
        """The bytes of shards that each worker holds."""

        def shards(dask_worker):
            values = dask_worker.data.values()
            return sum(sys.getsizeof(v) for v in values if type(v).__name__ == "Shard")

        return list(self.client.run(shards).values())

    def states(self):
        def states(dask_scheduler):
            return [task.state for task in dask_scheduler.tasks.values()]

        return self.client.run_on_scheduler(states)

    def _start(self, *arguments):
        process = subprocess.Popen(
            [sys.executable, "-m", "dask", *arguments, "--host=127.0.0.1", "--no-dashboard"],
            env=environ() | {"OPENBLAS_NUM_THREADS": "1"},
            cwd=self._folder,
            stdout=self._log,
            stderr=self._log,
        )
        self.callback(process.wait)
        self.callback(process.kill)
        return process
