"""Giving a function every setting of some groups as keyword arguments."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from wordclust.runtime.parallel import use_threads
from wordclust.runtime.settings import Settings, Threaded, check_names, options_of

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
                return function(*arguments, **keywords)

        added = [option for option in options.values() if option.name not in names]
        keyword = inspect.Parameter.KEYWORD_ONLY
        parameters = [*own, *(inspect.Parameter(option.name, keyword, default=option.default) for option in added)]
        vars(checked).update(__signature__=signature.replace(parameters=parameters), groups=(*groups, Threaded))
        listed = "".join(f"\n    {option.name}: {option.help}" for option in added)
        checked.__doc__ = f"{inspect.getdoc(function)}\n\nSettings:{listed}"
        return cast(F, checked)

    return decorate
