"""Runs code in a process of its own, so that a crash, a hang or a thread pool stays there."""

import ctypes
import faulthandler
import json
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import IO, Any

import cloudpickle

from hotkernels.runner import CallFailed, Runner, Schedule, Unsupported, explain
from hotkernels.timing import conditions

START_UP_SECONDS = 120  # our own imports, before any of the guest's code runs
# Not multiprocessing, which would run the caller's script again and fix its start method.
_BOOTSTRAP = """
import json, sys
sys.path[:], *settings = json.loads(sys.argv[1])
from hotkernels.worker import serve
serve(*settings)
"""


class Worker:
    """Holds the dictionary that `load()` builds in the other process, and calls its entries.

    It starts on first use, and again after a crash or a change of thread count.
    """

    def __init__(
        self,
        load: Callable[[], dict],
        deadline: float,
        file: str | None = None,
        environment: Mapping[str, str] = frozendict(),
    ) -> None:
        self._load, self._deadline, self._file = load, deadline, file
        self._environment, self._threads, self.starts = environment, 1, 0
        self._process: _Process | None = None

    @property
    def is_running(self) -> bool:
        return self._process is not None

    def use_threads(self, threads: int) -> None:
        if threads != self._threads:
            self.close()
            self._threads = threads

    def call(self, key: Any, method: str, *arguments: Any) -> Any:
        if not self._process:
            self._start()
        return self._exchange((key, method, arguments), self._deadline)

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            process.stop()

    def _start(self) -> None:
        environment = {
            **os.environ,
            **conditions.environment_for(self._threads),
            **self._environment,
        }
        self._process = _Process([conditions.cpus_for(self._threads), self._file], environment)
        self.starts += 1
        try:
            self._exchange(None, START_UP_SECONDS)
            self._exchange(self._load, self._deadline)
        except Exception:
            self.close()
            raise

    def _exchange(self, request: Any, deadline: float) -> Any:
        assert self._process
        message = cloudpickle.dumps(request)
        try:
            succeeded, answer = pickle.loads(self._process.ask(message, deadline))
        except BaseException:
            self.close()  # a late answer must not be taken for the next one's
            raise
        if not succeeded:
            raise answer
        return answer


class _Process:
    def __init__(self, settings: list, environment: dict[str, str]) -> None:
        self._child = subprocess.Popen(
            [
                sys.executable,
                "-P",
                "-c",
                _BOOTSTRAP,
                json.dumps([sys.path, *settings], default=str),
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=environment,
            start_new_session=True,  # Ctrl-C is the parent's to handle
        )
        self._answers: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    def ask(self, message: bytes, deadline: float) -> bytes:
        assert self._child.stdin
        with suppress(OSError):  # it has died, as the listener will say
            _send(self._child.stdin, (message, deadline))
        try:
            answer = self._answers.get(timeout=deadline)
        except queue.Empty:
            raise CallFailed(
                f"gave no answer in {deadline:g} s: an endless loop? (--deadline allows more)", True
            ) from None
        if answer is None:
            with suppress(subprocess.TimeoutExpired):
                self._child.wait(5)
            code = self._child.returncode or 0
            cause = signal.strsignal(-code) if code < 0 else f"exit status {code}"
            raise CallFailed(f"crashed its process ({cause})", fatal=True)
        return answer

    def stop(self) -> None:
        assert self._child.stdin
        if sys.platform != "win32":
            with suppress(OSError):
                os.killpg(self._child.pid, signal.SIGKILL)  # with any processes that it started
        self._child.kill()
        self._child.wait()
        with suppress(OSError):
            self._child.stdin.close()

    def _listen(self) -> None:
        assert self._child.stdout
        with self._child.stdout as answers, suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                self._answers.put(pickle.load(answers))
        self._answers.put(None)


def _send(pipe: IO[bytes], message: Any) -> None:
    pickle.dump(message, pipe)
    pipe.flush()


def serve(cpus: list[int], file: str | None) -> None:
    """The worker's side. The guest's input and output are cut off from the pipes."""
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for stream in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(1, signal.SIGKILL)  # PR_SET_PDEATHSIG: end with the parent
    conditions.pin(cpus)  # JAX sizes its pool by this, and heeds nothing else
    conditions.settle_allocator()
    hosted: dict = {}
    while requests.peek(1):
        message, deadline = pickle.load(requests)
        # Elsewhere this ends an orphan's endless loop. It needs no GIL.
        faulthandler.dump_traceback_later(deadline + 5, exit=True)
        try:
            answer, request = None, pickle.loads(message)
            if callable(request):
                hosted = request()
            elif request:
                key, method, arguments = request
                answer = getattr(hosted[key], method)(*arguments)
            message = cloudpickle.dumps((True, answer))
        except (CallFailed, Unsupported) as error:
            message = pickle.dumps((False, error))
        except BaseException as error:
            message = pickle.dumps((False, CallFailed(f"raised {explain(error, file)}")))
        faulthandler.cancel_dump_traceback_later()
        _send(answers, message)
        request = answer = arguments = message = None


class RemoteRunner(Runner):
    """A `Runner` in a worker. It times its own blocks there, so the pipe is off the clock."""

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
            self.hold(self._held)  # another runner has crashed the process that held them
        return self.worker.call(self._key, method, *arguments)
