"""The calls of the preloaded shim, as shim/api/calls.h declares them."""

import ctypes
import enum
import json
import sys
from typing import Any

# One lets other Python threads run during a call. For a call as short as a region's, that would
# cost more than the call.
_releasing = ctypes.CDLL(None)
_holding = ctypes.PyDLL(None)

IS_LOADED = hasattr(_holding, "warplint_ask")

if IS_LOADED:
    push, pop = _holding.warplint_push, _holding.warplint_pop
    push.restype = pop.restype = None


class Question(enum.IntEnum):
    REPORT = 1
    SPAN_REPORT = 2
    SPAN_COUNTS = 3


class NoAnswer(Exception):
    """Its text says why, and what to do."""


class NoCudaYet(NoAnswer):
    pass


def _why_not_loaded() -> str:
    if hasattr(_holding, "warplint_version"):
        return "warplint: an older libwarplint.so is preloaded; take it out of LD_PRELOAD"
    if "ipykernel" in sys.modules:
        remedy = (
            f"run `{sys.executable} -m warplint.jupyter` once, and then change this notebook's "
            "kernel to the one with warplint in its name"
        )
    else:
        remedy = "start it again with `warplint run -- python ...`, or with `pytest --warplint`"
    return (
        "warplint: not loaded, so nothing was checked. It sees CUDA only if it is preloaded as the "
        f"process starts: {remedy}"
    )


def ask(question: Question) -> dict[str, Any]:
    if not IS_LOADED:
        raise NoAnswer(_why_not_loaded())
    address = ctypes.c_char_p()
    try:
        status = _releasing.warplint_ask(int(question), ctypes.byref(address))
        text = (address.value or b"warplint: there is no memory for a report").decode()
    finally:
        _releasing.free(address)
    if status:
        raise (NoCudaYet if status > 0 else NoAnswer)(text.strip())
    answer: dict[str, Any] = json.loads(text)
    return answer


def begin_span(traced: int) -> None:
    _releasing.warplint_begin_span(ctypes.c_uint(min(traced, 1 << 30)))
