"""Where a suite's code lives and runs."""

import asyncio
import re
import shutil
from collections.abc import Callable, Coroutine, Sequence
from contextlib import ExitStack, closing
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from shiphold.exchange import Request
from shiphold.sandbox import modules
from shiphold.sandbox.function import FunctionFailed, UserFunction, describe, where_to_install
from shiphold.sandbox.process import Finished, Process
from shiphold.sandbox.threads import Threads
from shiphold.wording import suggest

if TYPE_CHECKING:
    from shiphold.sandbox.redirect import Redirect

__all__ = ["Finished", "FunctionFailed", "UserFunction", "Workspace"]

Arguments = Sequence[str | int | float]

_INTERPRETER = re.compile(r"python[\d.]*|node|tsx|ruby|perl|php|(ba|z)?sh")
_SCRIPT = re.compile(r"[^-].{0,200}\.(py|[cm]?[jt]s|rb|pl|php|sh)")
_PLAIN_FLAGS = ("-u", "-B")


class Workspace:
    """A suite's folder. While it is open, modules are imported from there first."""

    def __init__(self, folder: Path, redirect: "Redirect | None" = None) -> None:
        self.folder = folder.resolve()
        self.homes: dict[str, Path] = {}
        """The file of each function that was asked for, unless it is an installed package's."""
        self.redirect = redirect
        self._threads = Threads()
        self._listeners: list[asyncio.Task[None]] = []
        self._exits = ExitStack()

    def __enter__(self) -> Self:
        self._exits.enter_context(modules.importing_from(self.folder))
        return self

    def __exit__(self, *_: object) -> None:
        self._threads.close()
        self._exits.close()

    def function(self, name: str) -> UserFunction:
        """The function at `module:function`. Raises ValueError when there is none."""
        module, _, path = name.partition(":")
        found = self._import(module)
        if (file := modules.source_of(found)) and not modules.is_installed(file):
            self.homes[name] = Path(file)
        for attribute in path.split("."):
            found = self._attribute(found, attribute, name)
        if not callable(found):
            raise ValueError(f"`{name}` is not a function: its type is {type(found).__name__}")
        return UserFunction(found, self.folder, self._threads)

    def hook(self, name: str) -> Callable[[Request], Coroutine[Any, Any, Any]]:
        """The function at `module:function`, which takes a request."""
        return self.function(name).__call__

    def code_files(self) -> list[Path]:
        """The source files of all modules now loaded from the folder, and of the functions."""
        return sorted({*modules.loaded_from(self.folder), *self.homes.values()})

    def require_runnable(self, argv: Arguments) -> None:
        """Raises ValueError if the program is missing, or the script of an interpreter."""
        program = self._words(argv)[0]
        name = Path(program).name
        if shutil.which(program if name == program else self.folder / program) is None:
            advice = "Install it, or make it executable"
            raise ValueError(f"the program `{program}` was not found. {advice}")
        self.require_script(argv)

    def require_script(self, argv: Arguments) -> None:
        """Raises ValueError if the program is an interpreter, and its script is missing."""
        program, *rest = self._words(argv)
        script = next((word for word in rest if word not in _PLAIN_FLAGS), "")
        is_script = _INTERPRETER.fullmatch(Path(program).name) and _SCRIPT.fullmatch(script)
        if is_script and not (self.folder / script).exists():
            raise ValueError(f"the script `{script}` was not found. Paths start at {self.folder}")

    async def start(self, argv: Arguments, *, keep_children: bool = False) -> Process:
        """Start a command in the folder. Raises OSError when it cannot start."""
        env = self.redirect.environment if self.redirect else None
        return await Process.start(self._words(argv), self.folder, keep_children, env)

    async def run(self, argv: Arguments, stdin: bytes, *, keep_children: bool = False) -> Finished:
        """Run a command to its end. Cancelling this ends all that the command started."""
        process = await self.start(argv, keep_children=keep_children)
        try:
            process.stdin.write(stdin)
            process.stdin.close()
            return await process.finish()
        finally:
            if keep_children and process.has_exited():
                self._listeners.append(asyncio.create_task(_listen(process)))
            else:
                process.close()

    def _words(self, argv: Arguments) -> list[str]:
        words = [str(item) for item in argv]
        return self.redirect.argv(words) if self.redirect else words

    def _import(self, name: str) -> Any:
        package = name.partition(".")[0]
        if modules.is_hidden(package, self.folder):
            raise ValueError(f"`{package}` is also the name of an installed module. Rename yours")
        try:
            return import_module(name)
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            if isinstance(error, ModuleNotFoundError) and f"{name}.".startswith(f"{error.name}."):
                if name.endswith(".py"):
                    advice = f"Drop the `.py`, and write `{name.removesuffix('.py')}`"
                    raise ValueError(f"`{name}` names a file, not a module. {advice}") from None
                file = self.folder.joinpath(*name.split("."))
                message = f"there is no module `{name}`: looked for {file}.py"
                advice = "If it is in another folder, put that on PYTHONPATH. Is it a package?"
                raise ValueError(f"{message}. {advice} {where_to_install()}") from None
            raise ValueError(f"importing `{name}` failed: {describe(error, self.folder)}") from None

    def _attribute(self, owner: object, attribute: str, name: str) -> Any:
        try:
            return getattr(owner, attribute)
        except AttributeError:
            hint = suggest(attribute, (key for key in dir(owner) if not key.startswith("_")))
            raise ValueError(f"`{name}` does not exist. {hint}") from None
        except Exception as error:
            raise ValueError(f"reading `{name}` failed: {describe(error, self.folder)}") from None


async def _listen(process: Process) -> None:
    """Keep the pipes open for the children, since a server that logs to a closed one dies."""
    with closing(process):
        await process.until(process.is_silent)
