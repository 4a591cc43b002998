"""A field that is computed only if it is read. While ε is dragged, most of a picture's arrays are not."""

from collections.abc import Callable
from typing import Any

import numpy as np


class DeferredArray:
    """A field of a dataclass that takes an array, or a function that makes it on first use."""

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __set__(self, instance: Any, value: np.ndarray | Callable[[], np.ndarray]) -> None:
        vars(instance)[self.name] = value

    def __get__(self, instance: Any, owner: type) -> np.ndarray:
        if instance is None:  # raising here tells the dataclass that the field has no default
            raise AttributeError(self.name)
        if callable(value := vars(instance)[self.name]):
            value = vars(instance)[self.name] = value()
        return value
