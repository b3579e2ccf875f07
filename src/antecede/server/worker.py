"""The child's side of `children.py`."""

import json
import os
import sys
import threading
from importlib import import_module
from typing import Any, BinaryIO

NICENESS = 10


def main() -> None:
    if hasattr(os, "nice"):
        os.nice(NICENESS)
    for module in ("antecede.server.tasks", "antecede.store.lance.snapshot"):  # before the order comes
        import_module(module)
    order = json.loads(sys.stdin.buffer.readline())
    threading.Thread(target=_end_with_the_server, daemon=True).start()
    with os.fdopen(os.dup(1), "wb") as server:
        os.dup2(2, 1)  # whatever a library prints must not reach the server
        _work(order, server)


def _work(order: dict[str, Any], server: BinaryIO) -> None:
    from antecede.server import notes, tasks
    from antecede.server.refusals import refusal_for, without_message

    def tell(content: bytes = b"", **message: Any) -> None:
        server.write(json.dumps(message).encode() + b"\n" + content)
        server.flush()

    def progress(task: str, done: int, total: int | None) -> None:
        tell(progress={"task": task, "done": int(done), "total": total and int(total)})

    failure = None
    with notes.collected() as noted:
        try:
            task = tasks.add_upload if order.pop("task") == "upload" else tasks.analyse
            for name, content in task(progress, **order).items():
                tell(content, part=name, size=len(content))
        except Exception as error:
            refusal = refusal_for(error)
            failure = str(refusal)
            if refusal.status >= 500:
                tell(log=without_message(error))
    tell(error=failure, notes=noted)


def _end_with_the_server() -> None:
    while os.read(0, 1):
        pass
    os._exit(1)


if __name__ == "__main__":
    main()
