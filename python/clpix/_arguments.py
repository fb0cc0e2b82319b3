"""Checks of the options, with messages that name them."""

import functools
import numbers
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from clpix import _loader

T = TypeVar("T")

MOST = 2**31 - 1

Region = Sequence[int] | None


def choice(name: str, value: object, choices: Mapping[str, T]) -> T:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}; not {value!r}")
    return choices[value]


def remembered(check: Callable[..., T]) -> Callable[..., T]:
    """Options seldom change, and checking them would be much of a small call's time."""
    cached = functools.lru_cache(typed=True)(check)

    def checked(*given: Any) -> T:
        try:
            return cached(*given)
        except TypeError:  # Perhaps one cannot be hashed.
            pass
        return check(*given)

    return checked


def member(name: str, value: object, enum: str) -> Any:
    """Of one of the library's enums, by its name."""
    return choice(name, value, getattr(_loader.core(), enum).__members__)


def options(struct: str, **fields: Any) -> Any:
    """One of the library's option structs. A field that is None keeps the library's default."""
    filled = getattr(_loader.core(), struct)()
    for name, value in fields.items():
        if value is not None:
            setattr(filled, name, value)
    return filled


def whole(name: str, value: Any, least: int = 0, most: int = MOST) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be a whole number, not {value!r}") from None
    if not least <= number <= most:
        raise ValueError(f"{name} must be from {least} to {most}, not {number}")
    return number


def real(name: str, value: Any) -> float:
    if not isinstance(value, (float, int, numbers.Real)):
        raise TypeError(f"{name} must be a number, not {value!r}")
    return float(value)


def real_or_none(name: str, value: Any) -> float | None:
    return None if value is None else real(name, value)


def count_or_none(name: str, value: Any, most: int = MOST) -> int | None:
    return None if value is None else whole(name, value, 1, most)


def byte_count(name: str, value: Any) -> int | None:
    return count_or_none(name, value, 2**63)


def pair(name: str, value: Any) -> tuple[Any, Any]:
    try:
        first, second = value
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be a pair of numbers, not {value!r}") from None
    return first, second


def rect_or_none(name: str, value: Any) -> Any:
    if value is None:
        return None
    try:
        x, y, width, height = value
    except (TypeError, ValueError):
        raise ValueError(
            f"{name} must be (x, y, width, height), not {value!r}"
        ) from None
    return _loader.core().Rect(
        *(whole(name, one, -MOST) for one in (x, y, width, height))
    )


def is_bgr(order: object) -> bool:
    return choice("order", order, {"rgb": False, "bgr": True})
