"""Where in an author's file something was written."""

import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from types import FrameType
from typing import Any


def is_catalogue(module: str) -> bool:
    return module.startswith("attnproof.theorems")


def is_toolkit(module: str) -> bool:
    """The catalogue counts as an author's file."""
    return module.split(".")[0] == "attnproof" and not is_catalogue(module)


def _frames(start: FrameType | None = None) -> Iterator[FrameType]:
    frame: FrameType | None = start or sys._getframe()
    while frame is not None:
        if not is_toolkit(frame.f_globals.get("__name__", "")) and frame.f_globals.get("__name__") != "contextlib":
            yield frame
        frame = frame.f_back


def describe(filename: str, line: int | None) -> str:
    path = Path(filename)
    shown = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
    return f"{shown}:{line}"


def here() -> str:
    frame = next(_frames(), None)
    return "" if frame is None else describe(frame.f_code.co_filename, frame.f_lineno)


def top_level() -> str:
    """The line of the running module that led here, if that was through another module's function."""
    own, top = next(_frames(), None), next((f for f in _frames() if f.f_code.co_name == "<module>"), None)
    is_borrowed = own and top and own.f_globals is not top.f_globals and own.f_back is top
    return describe(top.f_code.co_filename, top.f_lineno) if top and is_borrowed else here()


def running_module() -> dict[str, Any]:
    """The globals of the module whose top level is being run. What it executes, or has a thread do, is its own."""
    waiting = sys._current_frames().get(threading.main_thread().ident or 0)
    tops = (frame.f_globals for frame in (*_frames(), *_frames(waiting)) if frame.f_code.co_name == "<module>")
    return next((top for top in tops if top.get("__loader__") or top.get("__name__") == "__main__"), {})
