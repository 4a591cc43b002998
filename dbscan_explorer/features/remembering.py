"""A cache for what is worked out from a table or its points."""

from collections.abc import Callable
from functools import wraps
from typing import TypeVar
from weakref import WeakKeyDictionary

Owner = TypeVar("Owner")
T = TypeVar("T")


def remembered(function: Callable[[Owner], T]) -> Callable[[Owner], T]:
    """Keeps each answer for as long as its argument lives. The answer must not refer to the argument."""
    answers: WeakKeyDictionary[Owner, T] = WeakKeyDictionary()

    @wraps(function)
    def ask(key: Owner) -> T:
        answer = answers.get(key)
        if answer is None:
            answer = answers[key] = function(key)
        return answer

    return ask
