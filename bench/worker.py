"""Runs code in a process of its own, so that a crash, a hang or a thread pool stays there."""

import multiprocessing
import os
import signal
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any

from bench import conditions
from bench.subject import Broken, Schedule, Subject, Unsupported, explain

THREAD_SETTINGS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS")
START_UP_SECONDS = 120  # our own imports, before any of the guest's code runs


class Worker:
    """Holds the dictionary that `load()` builds in the other process, and calls its entries.

    It starts on first use, and again after a crash or a change of thread count.
    """

    def __init__(self, load: Callable[[], dict], deadline: float, file: str | None = None) -> None:
        self._load, self._deadline, self._file = load, deadline, file
        self._threads, self.starts = 1, 0
        self._running: tuple[Any, Connection] | None = None

    @property
    def is_running(self) -> bool:
        return self._running is not None

    def use_threads(self, threads: int) -> None:
        if threads != self._threads:
            self.close()
            self._threads = threads

    def call(self, key: Any, method: str, *arguments: Any) -> Any:
        if not self._running:
            self._start()
        return self._exchange((key, method, arguments), self._deadline)

    def close(self) -> None:
        if self._running:
            process, connection = self._running
            self._running = None
            process.kill()
            process.join()
            connection.close()

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe()
        cpus = conditions.cpus_for(self._threads)
        process = context.Process(target=_serve, args=(theirs, cpus, self._file))
        process.start()
        self.starts += 1
        theirs.close()
        self._running = process, ours
        try:
            self._exchange(None, START_UP_SECONDS)
            self._exchange(self._load, self._deadline)
        except Exception:
            self.close()
            raise

    def _exchange(self, request: Any, deadline: float) -> Any:
        assert self._running
        process, connection = self._running
        try:
            connection.send(request)
            if not connection.poll(deadline):
                self.close()
                raise Broken(
                    f"gave no answer in {deadline:g} s: an endless loop? (--deadline allows more)",
                    fatal=True,
                )
            succeeded, answer = connection.recv()
        except (EOFError, OSError):
            process.join(5)
            self.close()
            code = process.exitcode
            cause = signal.strsignal(-code) if code < 0 else f"exit status {code}"
            raise Broken(f"crashed its process ({cause})", fatal=True) from None
        except KeyboardInterrupt:
            self.close()  # its late answer must not be taken for the next one's
            raise
        if not succeeded:
            raise answer
        return answer


class RemoteSubject(Subject):
    """A `Subject` in a worker. It times its own blocks there, so the pipe is off the clock."""

    def __init__(self, worker: Worker, key: Any) -> None:
        self.worker, self._key = worker, key
        self._held, self._held_since = None, 0

    def observe(self, *arguments: Any) -> Any:
        return self.worker.call(self._key, "observe", *arguments)

    def hold(self, arguments: Any) -> None:
        self._held = arguments
        if arguments is not None or self.worker.is_running:
            self.worker.call(self._key, "hold", arguments)
        self._held_since = self.worker.starts

    def block(self, schedule: Schedule, clock: Any = None) -> Any:
        return self._on_held("block", schedule)

    def peak_bytes(self) -> int:
        return self._on_held("peak_bytes")

    def _on_held(self, method: str, *arguments: Any) -> Any:
        if not self.worker.is_running or self.worker.starts != self._held_since:
            self.hold(self._held)  # another subject has crashed the process that held them
        return self.worker.call(self._key, method, *arguments)


def _serve(connection: Connection, cpus: list[int], file: str | None) -> None:
    import threadpoolctl

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    conditions.pin(cpus)  # JAX sizes its pool by this, and heeds nothing else
    conditions.settle_allocator()
    os.environ.update(dict.fromkeys((*THREAD_SETTINGS, "OPENBLAS_NUM_THREADS"), str(len(cpus))))
    threadpoolctl.threadpool_limits(len(cpus))
    hosted: dict = {}
    while True:
        try:
            request = connection.recv()
        except EOFError:
            return
        try:
            answer = None
            if callable(request):
                hosted = request()
            elif request:
                key, method, arguments = request
                answer = getattr(hosted[key], method)(*arguments)
            connection.send((True, answer))
        except (Broken, Unsupported) as error:
            connection.send((False, error))
        except BaseException as error:
            connection.send((False, Broken(f"raised {explain(error, file)}")))
        request = answer = arguments = None
