"""Named stretches of a program, which get their own rows in the account of time."""

import functools
import inspect
from collections.abc import Callable
from typing import ParamSpec, TypeVar

from warplint import _shim

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


class region:
    """Names the time in a `with` block, or in each call of a function that it decorates.

    Regions nest, and each thread has its own. If warplint is not loaded, they do nothing.
    """

    __slots__ = ("_name",)

    def __init__(self, name: str) -> None:
        if not isinstance(name, str):
            raise TypeError(f'a region needs a name, as in region("eval"), not {name!r}')
        self._name = name

    def __enter__(self) -> None:
        if _shim.IS_LOADED:
            _shim.push(self._name.encode(errors="replace"))

    def __exit__(self, *exception: object) -> None:
        if _shim.IS_LOADED:
            _shim.pop()

    def __call__(self, function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
        kinds = inspect.isgeneratorfunction, inspect.iscoroutinefunction, inspect.isasyncgenfunction
        if any(is_kind(function) for is_kind in kinds):
            raise TypeError(
                "a generator or coroutine runs after its call has returned; "
                "put `with warplint.region(...)` inside it"
            )
        if not _shim.IS_LOADED:
            return function

        @functools.wraps(function)
        def in_region(*arguments: _Arguments.args, **named: _Arguments.kwargs) -> _Result:
            with self:
                return function(*arguments, **named)

        return in_region
