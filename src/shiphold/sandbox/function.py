"""A user's Python function, called so that nothing it does can end the run."""

import asyncio
import inspect
import os
import sys
from collections.abc import Callable
from contextvars import copy_context
from functools import cached_property, partial
from pathlib import Path
from traceback import walk_tb
from typing import Any

from shiphold.errors import install_command
from shiphold.sandbox.interruption import Aborted, Interrupted
from shiphold.sandbox.modules import is_installed
from shiphold.sandbox.threads import Threads

_ANY_ARGUMENTS = inspect.signature(lambda *args, **kwargs: None)


class FunctionFailed(Exception):
    """A user's function raised something, which is the `__cause__`."""


class UserFunction:
    """Awaitable either way: an async function runs on the loop, and any other in a thread."""

    def __init__(self, function: Callable[..., Any], folder: Path, threads: Threads) -> None:
        self._function = function
        self._is_async = inspect.iscoroutinefunction(function)
        self._folder = folder
        self._threads = threads
        self._process = os.getpid()

    @cached_property
    def signature(self) -> inspect.Signature:
        try:
            # A decorator may supply arguments itself, so only the outermost signature binds.
            return inspect.signature(self._function, follow_wrapped=False)
        except ValueError:  # some built-in functions have none
            return _ANY_ARGUMENTS

    async def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        try:
            try:
                if self._is_async:
                    return await self._function(*args, **kwargs)
                work = partial(copy_context().run, self._in_thread, *args, **kwargs)
                result, raised = await self._threads.call(work)
                if raised is not None:
                    raise raised
                return await result if inspect.isawaitable(result) else result
            finally:
                self._end_if_forked()
        except BaseException as error:
            if _is_ours(error):
                raise
            raise FunctionFailed(describe(error, self._folder)) from error

    def _in_thread(self, /, *args: Any, **kwargs: Any) -> Any:
        try:
            return self._function(*args, **kwargs)
        finally:
            self._end_if_forked()

    def _end_if_forked(self) -> None:
        """A child that the function forked must not go on as a second writer of the run."""
        if os.getpid() != self._process:
            error = sys.exception()
            status = error.code if isinstance(error, SystemExit) else error
            os._exit(status if isinstance(status, int) else int(status is not None))


def _is_ours(error: BaseException) -> bool:
    if isinstance(error, Interrupted | Aborted):
        return True
    task = isinstance(error, asyncio.CancelledError) and asyncio.current_task()
    return bool(task and task.cancelling())


def describe(error: BaseException, folder: Path) -> str:
    """`KeyError: 'day' (agent.py:12)`, with the last place in the user's own code."""
    places = [(frame.f_code.co_filename, line) for frame, line in walk_tb(error.__traceback__)]
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        places.append((error.filename, error.lineno))
    own = [
        f" ({Path(os.path.relpath(file, folder)).as_posix()}:{line})"
        for file, line in places
        if Path(file).is_absolute() and not is_installed(file)
    ]
    advice = f". {where_to_install()}" if isinstance(error, ModuleNotFoundError) else ""
    return _headline(error) + (own[-1] if own else "") + advice


def where_to_install() -> str:
    return (
        "Your code runs in shiphold's environment, so install shiphold in your project's and run "
        f"it from there, or add your packages to this one: {install_command('PACKAGE')}"
    )


def _headline(error: BaseException) -> str:
    name = type(error).__name__
    if isinstance(error, BaseExceptionGroup):
        return f"{name}: {'; '.join(map(_headline, error.exceptions))}"
    try:
        message = error.msg if isinstance(error, SyntaxError) else str(error)
    except Exception:  # `__str__` is the user's code too
        return name
    return f"{name}: {message}".encode(errors="replace").decode() if message else name
