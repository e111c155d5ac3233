"""Giving a function every setting of some groups as keyword arguments."""

import inspect
import os
from collections.abc import Callable, Iterable, Iterator
from functools import wraps
from typing import Any, TypeVar, cast

from wordclust.runtime.errors import InputError, spell_options
from wordclust.runtime.parallel import use_threads
from wordclust.runtime.settings import Settings, Threaded, check_names, options_of
from wordclust.text.sources.arguments import Files

F = TypeVar("F", bound=Callable[..., Any])


def takes(*groups: type[Settings]) -> Callable[[F], F]:
    """Check the names in a function's `**settings`, apply `threads`, and list them all for `help` and notebooks."""

    def decorate(function: F) -> F:
        signature = inspect.signature(function)
        *own, _ = signature.parameters.values()
        names = tuple(parameter.name for parameter in own)
        options = options_of(*groups, Threaded)

        @wraps(function)
        def checked(*arguments: Any, **keywords: Any) -> Any:
            check_names(keywords, *groups, Threaded, extra=names)
            with use_threads(Threaded(threads=keywords.pop("threads", None)).threads):
                try:
                    return function(*arguments, **keywords)
                except InputError as error:
                    error.verbatim += tuple(_strings([*arguments, *keywords.values()]))
                    raise

        added = [option for option in options.values() if option.name not in names]
        keyword = inspect.Parameter.KEYWORD_ONLY
        parameters = [*own, *(inspect.Parameter(option.name, keyword, default=option.default) for option in added)]
        vars(checked).update(__signature__=signature.replace(parameters=parameters), groups=(*groups, Threaded))
        listed = "".join(f"\n    {option.name}: {spell_options(option.help)}" for option in added)
        checked.__doc__ = f"{inspect.getdoc(function)}\n\nSettings:{listed}"
        return cast(F, checked)

    return decorate


def _strings(values: Iterable[Any]) -> Iterator[str]:
    """The paths and words among a call's arguments."""
    for value in values:
        if isinstance(value, str | os.PathLike):
            yield str(value)
        elif isinstance(value, Files):
            yield from value.names
        elif isinstance(value, list | tuple):
            yield from _strings(value[:100])
