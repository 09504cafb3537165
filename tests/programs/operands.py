"""Seeded random operands, from which the tables of both frameworks are written."""

from dataclasses import dataclass

import numpy as np

# Open dimensions go by these names. A model that has any runs at both sets of sizes.
OPEN_SIZES = [dict(n=1, h=8, w=12, one_then_many=1), dict(n=3, h=20, w=4, one_then_many=5)]


@dataclass(frozen=True, eq=False)
class Random:
    shape: tuple
    low: float
    high: float
    dtype: type
    is_input: bool
    name: str | None = None

    def __repr__(self):
        return f"{'fed' if self.is_input else 'stored'}{list(self.shape)}"

    def draw(self, rng, sizes=None):
        shape = [sizes[size] if isinstance(size, str) else size for size in self.shape]
        return np.asarray(rng.uniform(self.low, self.high, shape)).astype(self.dtype)


def fed(*shape, low=-2, high=2, dtype=np.float32, name=None):
    """An input of the model."""
    return Random(shape, low, high, dtype, is_input=True, name=name)


def positive(*shape):
    return fed(*shape, low=0.25, high=3)


def integers(*shape, low=-50, high=50, dtype=np.int64):
    return fed(*shape, low=low, high=high, dtype=dtype)


def stored(*shape, low=-1, high=1):
    """A constant in the model's file."""
    return Random(shape, low, high, np.float32, is_input=False)


def weight(*shape):
    """A constant scaled by its fan-in, so that one tolerance suits any depth of sum or of network."""
    bound = (3 / np.prod(shape[1:])) ** 0.5
    return stored(*shape, low=-bound, high=bound)


def as_array(literal):
    """Python floats stand for float32, and Python integers for int64."""
    if isinstance(literal, np.ndarray | np.generic):
        return np.asarray(literal)
    array = np.asarray(literal)
    return array.astype(np.float32) if array.dtype == np.float64 else array


def draw_input_sets(inputs):
    rng = np.random.default_rng(1)
    is_open = any(isinstance(size, str) for operand in inputs for size in operand.shape)
    return [[operand.draw(rng, sizes) for operand in inputs] for sizes in OPEN_SIZES[: 2 if is_open else 1]]


def case_name(operator, operands, attributes):
    words = [*map(str, operands), *(f"{key}={value}" for key, value in attributes.items())]
    return "".join(f"{operator}({','.join(words)})".split())
