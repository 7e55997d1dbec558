"""Runs code in a process of its own, so that a crash, a hang or a thread pool stays there."""

import ctypes
import faulthandler
import functools
import json
import os
import pickle
import queue
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
import traceback
import weakref
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import IO, Any

from hotkernels import shipping
from hotkernels.agreement.outcome import Unsupported, explain
from hotkernels.runner import CallFailed, Manner, Observation, Runner, Schedule, TimedOut
from hotkernels.timing import conditions
from hotkernels.timing.feeding import Feed

START_UP_SECONDS = 120  # our own imports, before any of the guest's code runs
_STILL_COMPILING = b""
_COMPILERS = re.compile(r"numba.core.compiler|jax._src.compiler|torch._dynamo.convert_frame")
# Not multiprocessing, which would run the caller's script again and fix its start method.
_BOOTSTRAP = """
import json, sys
sys.path[:], cpus = json.loads(sys.argv[1])
from hotkernels.worker import serve
serve(cpus)
"""


class Worker:
    """Holds the dictionary that `load()` builds in the other process, and calls its entries.

    It starts on first use, and again after a crash or a change of thread count. Time that a
    compiler takes does not count against the `deadline`.
    """

    def __init__(
        self,
        load: Callable[[], dict],
        deadline: float,
        environment: Mapping[str, str] = frozendict(),
        load_deadline: float | None = None,
    ) -> None:
        self._load, self.deadline, self._load_deadline = load, deadline, load_deadline
        self._environment, self._threads, self.starts = environment, 1, 0
        self._process: _Process | None = None
        self.is_running = False

    def use_threads(self, threads: int) -> None:
        if threads != self._threads:
            self.close()
            self._threads = threads

    def launch(self) -> None:
        """Gets the process going, without waiting for it."""
        if not self._process:
            environment = {
                **os.environ,
                **conditions.environment_for(self._threads),
                **self._environment,
            }
            self._process = _Process(conditions.cpus_for(self._threads), environment)

    def call(self, key: Any, method: str, *arguments: Any, deadline: float | None = None) -> Any:
        if not self.is_running:
            self._start()
        return self._exchange((key, method, arguments), deadline or self.deadline)

    def close(self) -> None:
        process, self._process, self.is_running = self._process, None, False
        if process:
            process.stop()

    def _start(self) -> None:
        self.launch()
        try:
            self._exchange(dict, START_UP_SECONDS)
            self._exchange(self._load, self._load_deadline or self.deadline)
        except Exception:
            self.close()
            raise
        self.is_running, self.starts = True, self.starts + 1

    def _exchange(self, request: Any, deadline: float) -> Any:
        assert self._process
        message = shipping.dumps(request)
        try:
            succeeded, answer = pickle.loads(self._process.ask(message, deadline))
        except BaseException:
            self.close()  # a late answer must not be taken for the next one's
            raise
        if not succeeded:
            raise answer
        return answer


class GuestWorker(Worker):
    """For a user's code. It compiles afresh, and leaves nothing in their folders.

    One that is `checking` has Numba's bounds checks on, and threads enough to show a race.
    """

    def __init__(
        self,
        load: Callable[[], dict],
        deadline: float,
        checking: bool = False,
        load_deadline: float | None = None,
    ) -> None:
        cache = tempfile.mkdtemp(prefix="hotkernels-")
        weakref.finalize(self, shutil.rmtree, cache, ignore_errors=True)
        environment = {"NUMBA_CACHE_DIR": cache, "PYTHONDONTWRITEBYTECODE": "1"}
        if jax := sys.modules.get("jax"):
            environment["JAX_ENABLE_X64"] = str(jax.config.jax_enable_x64)
        if checking:  # unbound, a busy machine may leave OpenMP's threads on one core
            environment |= {"NUMBA_BOUNDSCHECK": "1", "OMP_PROC_BIND": "true"}
        super().__init__(load, deadline, environment, load_deadline)
        self._checking = checking
        self._threads = max(conditions.all_cores(), 2) if checking else 1

    def use_threads(self, threads: int) -> None:
        if not self._checking:
            super().use_threads(threads)


class _Process:
    def __init__(self, cpus: list[int], environment: dict[str, str]) -> None:
        self._child = subprocess.Popen(
            [
                sys.executable,
                "-P",
                "-c",
                _BOOTSTRAP,
                json.dumps([sys.path, cpus], default=str),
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
            while (answer := self._answers.get(timeout=deadline)) == _STILL_COMPILING:
                pass
        except queue.Empty:
            guess = "an endless loop? (A longer deadline allows more.)"
            raise TimedOut(f"gave no answer in {deadline:.3g} s: {guess}") from None
        if answer is None:
            with suppress(subprocess.TimeoutExpired):
                self._child.wait(5)
            code = self._child.returncode or 0
            cause = signal.strsignal(-code) if code < 0 else f"exit status {code}"
            raise CallFailed(f"crashed its process ({cause})")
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


def serve(cpus: list[int]) -> None:
    """The worker's side. The guest's input and output are cut off from the pipes."""
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for stream in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(1, signal.SIGKILL)  # PR_SET_PDEATHSIG: end with the parent
    conditions.pin(cpus)  # JAX sizes its pool by this, and heeds nothing else
    conditions.settle_allocator()
    hosted: dict = {}
    answering, deadline = threading.Lock(), 0.0

    def watch_over() -> None:
        """Elsewhere than on Linux, this ends an orphan's endless loop. It needs no GIL."""
        faulthandler.dump_traceback_later(deadline + 5, exit=True)

    def report_compiling(main: int) -> None:
        while True:
            time.sleep(0.4)
            with answering:
                frames = traceback.walk_stack(sys._current_frames()[main])
                if any(_COMPILERS.search(frame.f_code.co_filename) for frame, _ in frames):
                    watch_over()
                    _send(answers, _STILL_COMPILING)

    threading.Thread(target=report_compiling, args=[threading.get_ident()], daemon=True).start()
    while requests.peek(1):
        message, deadline = pickle.load(requests)
        watch_over()
        message = _answer(message, hosted)
        with answering:
            faulthandler.cancel_dump_traceback_later()
            _send(answers, message)
        del message


def _answer(message: bytes, hosted: dict) -> bytes:
    try:
        match pickle.loads(message):
            case (key, "__call__", arguments):
                # The parent has not imported the user's modules, so their classes travel whole.
                theirs = filter(None, map(shipping.users_module, list(sys.modules)))
                return shipping.dumps((True, hosted[key](*arguments)), theirs)
            case (key, method, arguments):
                return shipping.dumps((True, getattr(hosted[key], method)(*arguments)))
            case load:
                hosted.update(load())
                return pickle.dumps((True, None))
    except (CallFailed, Unsupported) as error:
        return pickle.dumps((False, error))
    except BaseException as error:
        return pickle.dumps((False, CallFailed(f"raised {explain(error)}")))


class RemoteRunner(Runner):
    """A `Runner` in a worker. It times its own blocks there, so the pipe is off the clock."""

    def __init__(self, worker: Worker, key: Any) -> None:
        self.worker, self._key = worker, key
        self._held: tuple = (None,)
        self._held_since, self._slowest = 0, 0.0

    def observe(
        self,
        arguments: Any,
        names: list[str],
        manner: Manner = Manner(),
        result_bytes: list[int] | None = None,
        deadline: float | None = None,
    ) -> Observation:
        patience = (deadline or self.worker.deadline) + 4 * self._slowest * manner.calls
        seen = self.worker.call(
            self._key, "observe", arguments, names, manner, result_bytes, deadline=patience
        )
        self._slowest = max(self._slowest, 0 if seen.compiled else min(seen.seconds))
        return seen

    def habits(self, arguments: Any) -> Feed:
        return self._call("habits", arguments)

    def hold(self, arguments: Any, feed: Feed = Feed.SAME) -> None:
        self._held = arguments, feed
        if arguments is not None or self.worker.is_running:
            shared = isinstance(self.worker, GuestWorker)
            self._call("hold", _Shared(shipping.dumps(arguments)) if shared else arguments, feed)
        self._held_since = self.worker.starts

    def block(self, schedule: Schedule, clock: Any = None) -> Any:
        return self._on_held("block", schedule)

    def peak_bytes(self) -> int:
        return self._on_held("peak_bytes")

    def _on_held(self, method: str, *arguments: Any) -> Any:
        if not self.worker.is_running or self.worker.starts != self._held_since:
            self.hold(*self._held)  # another runner has crashed the process that held them
        return self._call(method, *arguments)

    def _call(self, method: str, *arguments: Any) -> Any:
        deadline = self.worker.deadline + 20 * self._slowest
        return self.worker.call(self._key, method, *arguments, deadline=deadline)


class _Shared(bytes):
    """Arrives as the same objects as an equal one before it: where arrays lie affects a timing."""

    def __reduce__(self) -> tuple:
        return _load_once, (bytes(self),)


@functools.lru_cache(maxsize=1)
def _load_once(pickled: bytes) -> Any:
    return pickle.loads(pickled)
