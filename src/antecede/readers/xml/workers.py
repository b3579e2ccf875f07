"""`map` over several processes.

`multiprocessing` would run the user's script again in each, and its workers outlive a parent that is killed.
These are fresh interpreters that stop when their pipe closes.
"""

import gc
import os
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from queue import SimpleQueue

from antecede.errors import AntecedeError

_SETTINGS = {
    "POLARS_MAX_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    # glibc would hand each record's memory back to the system, and ask for it again for the next.
    "MALLOC_TRIM_THRESHOLD_": "64000000",
    "MALLOC_MMAP_THRESHOLD_": "32000000",
}


def in_processes[Task, Result](
    function: Callable[[Task], Result], tasks: Iterable[Task], count: int
) -> Generator[Result]:
    """Results in the order of the tasks, with only a few made ahead of the caller."""
    if count < 2:
        yield from map(function, tasks)
        return
    idle: SimpleQueue[subprocess.Popen[bytes]] = SimpleQueue()

    def call(task: Task) -> Result:
        worker = idle.get()
        assert worker.stdin and worker.stdout
        try:
            pickle.dump((function, task), worker.stdin)
            worker.stdin.flush()
            answer: Result | Exception = pickle.load(worker.stdout)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            raise AntecedeError("a process that was reading stopped early: memory may have run out") from error
        finally:
            idle.put(worker)
        if isinstance(answer, Exception):
            raise answer
        return answer

    with ExitStack() as cleanup:
        workers: list[subprocess.Popen[bytes]] = []
        threads = ThreadPoolExecutor(count)
        cleanup.callback(_stop, workers, threads)
        for _ in range(count):
            workers.append(_start())
            idle.put(workers[-1])
        waiting: deque[Future[Result]] = deque()
        for task in tasks:
            waiting.append(threads.submit(call, task))
            if len(waiting) > 3 * count:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()


def _start() -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | _SETTINGS | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        start_new_session=True,  # Ctrl-C is for the parent to answer
        pipesize=2**20,
    )


def _stop(workers: list[subprocess.Popen[bytes]], threads: ThreadPoolExecutor) -> None:
    for worker in workers:
        worker.kill()
    threads.shutdown(cancel_futures=True)
    for worker in workers:
        with suppress(OSError), worker:
            pass


def serve() -> None:
    gc.freeze()  # the libraries' objects need not be looked through again
    with suppress(EOFError, BrokenPipeError, MemoryError, pickle.UnpicklingError):
        while True:
            function, task = pickle.load(sys.stdin.buffer)
            try:
                answer = function(task)
            except (AntecedeError, OSError) as error:
                answer = error
            pickle.dump(answer, sys.stdout.buffer)
            sys.stdout.buffer.flush()
    os._exit(0)  # without flushing to a parent that is gone
