"""Call a user's functions: plain or async, in turn or on an executor."""

import functools
import hashlib
import inspect
import os
import threading
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import Executor, Future
from typing import Any

from evalkit.progress import progress

_STARTING = threading.Lock()


def call(function: Callable[..., Any], *arguments: Any) -> Any:
    """Return what the function returns, and wait for that if the function is async."""
    result = function(*arguments)
    if not inspect.isawaitable(result):
        return result
    import asyncio

    with _STARTING:
        loop = _event_loop(os.getpid())
    future = asyncio.run_coroutine_threadsafe(_awaited(result), loop)
    try:
        return future.result()
    finally:
        future.cancel()  # After an interrupt, it would otherwise run on unseen.


async def _awaited(result: Awaitable[Any]) -> Any:
    try:
        return await result
    except (SystemExit, KeyboardInterrupt) as stop:  # Either would end the loop for every call.
        raise RuntimeError(f"the async function raised {stop!r}") from None


@functools.cache
def _event_loop(process: int) -> Any:
    """Start a thread for it, since a notebook's loop is busy. Clients need one lasting loop."""
    import asyncio

    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop


def run_jobs(
    jobs: Sequence[Callable[[], Any]],
    save: Callable[[Any], None],
    executor: Executor | None,
    title: str,
) -> None:
    """Run each job, and save its result the moment that it finishes."""
    with progress(None, title, len(jobs), "slots") as bar:
        if executor is not None:
            _run_on(executor, jobs, save, bar.update)
            return
        for job in jobs:
            save(job())
            bar.update()


def _run_on(
    executor: Executor,
    jobs: Sequence[Callable[[], Any]],
    save: Callable[[Any], None],
    advance: Callable[[], object],
) -> None:
    unsaved: set[Future[Any]] = set()
    failures: list[BaseException] = []
    landed = threading.Condition()

    def land(future: Future[Any]) -> None:
        # This runs before a thread takes its next job, so finished results never pile up unsaved.
        with landed:
            try:
                save(future.result())
                advance()
            except BaseException as failure:  # A lost worker or a full disk, not the version.
                failures.append(failure)
            unsaved.discard(future)
            landed.notify()

    def wait_until(condition: Callable[[], object]) -> None:
        with landed:
            while not condition():
                landed.wait(0.2)  # Windows cannot interrupt a wait that has no limit.

    try:
        for job in jobs:
            if failures:
                break
            future = executor.submit(job)
            unsaved.add(future)
            future.add_done_callback(land)
        wait_until(lambda: failures or not unsaved)
    finally:
        # After an interrupt, start nothing more, but keep what is under way: it is paid for.
        for future in list(unsaved):
            if future.cancel():
                unsaved.discard(future)
        wait_until(lambda: not unsaved)
    if failures:
        failures[0].add_note("What finished is saved. Call run_evaluation again for the rest.")
        raise failures[0]


def fingerprint(function: Any) -> str:
    """Return a short hash that changes with the function's own source, not with what it calls."""
    return hashlib.sha256(ascii(_source(function)).encode()).hexdigest()[:12]


def _source(function: Any) -> Any:
    if isinstance(function, functools.partial):
        given = [*enumerate(function.args), *sorted(function.keywords.items())]
        # Other arguments, such as a client or a list, may differ from call to call.
        settings = [pair for pair in given if isinstance(pair[1], str | int | float)]
        functions = [_source(value) for _, value in given if inspect.isroutine(value)]
        return _source(function.func), settings, functions
    function = inspect.unwrap(function)
    if not inspect.isroutine(function):
        function = type(function).__call__
    if function.__name__ == "<lambda>":
        # Python gives the whole line as a lambda's source, with whatever else stands on it.
        return _instructions(function.__code__)
    try:
        return inspect.cleandoc(inspect.getsource(function))
    except (OSError, TypeError):
        return None


def _instructions(code: Any) -> Any:
    if inspect.iscode(code):
        return code.co_code, code.co_names, [_instructions(part) for part in code.co_consts]
    return sorted(map(repr, code)) if isinstance(code, frozenset) else code
