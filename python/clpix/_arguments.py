"""Checks of the options, with messages that name them."""

import functools
import numbers
import operator
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

T = TypeVar("T")

MOST = 2**31 - 1


def choice(name: str, value: object, choices: Mapping[str, T]) -> T:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(choices)}; not {value!r}")
    return choices[value]


def remembered(check: Callable[..., T]) -> Callable[..., T]:
    """Options seldom change, and checking them would be much of a small call's time."""
    cached = functools.lru_cache(typed=True)(check)

    def checked(*options: Any) -> T:
        try:
            return cached(*options)
        except TypeError:  # Perhaps one cannot be hashed.
            pass
        return check(*options)

    return checked


def numbered(*names: str) -> dict[str, int]:
    """As the library's enums are."""
    return {name: number for number, name in enumerate(names)}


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


def byte_count(name: str, value: Any) -> int:
    """None leaves it to the library."""
    return 0 if value is None else whole(name, value, 1, 2**63)


def pair(name: str, value: Any) -> tuple[Any, Any]:
    try:
        first, second = value
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be a pair of numbers, not {value!r}") from None
    return first, second


def is_bgr(order: object) -> bool:
    return choice("order", order, {"rgb": False, "bgr": True})
