from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._pictures import Picture

__version__: str

_Input = ArrayLike | Picture | None
_Port = tuple[str, np.dtype[Any], tuple[int, ...], float, int, bool]
_Recipe = tuple[int, Sequence[float], Sequence[float], int, int, int, float, float]

class File:
    @staticmethod
    def load(path: bytes, copy: bool, /) -> File: ...
    @staticmethod
    def copy(data: bytes, /) -> File: ...
    def inputs(self) -> list[_Port]: ...
    def outputs(self) -> list[_Port]: ...

class Pool:
    """Threads that several models share."""

    def __init__(self, threads: int, cores: Literal["big", "little", "all", "unpinned"] = "big") -> None: ...

class Predictor:
    def run(self, /, *arrays: _Input, **named: _Input) -> list[NDArray[Any]]:
        """Takes the inputs in the model's order or by name, and returns new arrays in the model's order."""

    def run_into(self, out: Sequence[NDArray[Any] | None], /, *arrays: _Input, **named: _Input) -> list[NDArray[Any]]:
        """As `run`, but writes each output into its array in `out`, unless that is None."""

    def reset_state(self) -> None:
        """Starts bound states and variables afresh."""

    def release_memory(self) -> None:
        """Frees the working memory until the next run."""

    def cancel(self) -> None:
        """Makes the run in progress on another thread raise `Cancelled`."""

    def suspend(self) -> None:
        """As `cancel`, but later runs raise it too, until `resume`. It cannot miss a run that is starting."""

    def resume(self) -> None:
        """Lets runs start again."""

    @property
    def threads(self) -> int:
        """How many threads a run uses, counting the caller's."""

    @property
    def device(self) -> str:
        """The names of the OpenCL and FPGA devices in use, if there are any."""

    @property
    def arena_bytes(self) -> int:
        """The memory that the last run's tensors shared."""

    def _open(self, file: File, indices: dict[str, int], logs: bool, **options: Any) -> None: ...
    def _bind_state(self, output: int, input: int, /) -> None: ...
    def _steps(self) -> list[tuple[str, str, str, int, tuple[int, ...], int, float, str | None]]: ...

class Converter:
    def __init__(self, file: File, input: int, recipe: _Recipe | None, /) -> None: ...
    def convert(
        self, pixels: NDArray[np.uint8], format: int, height: int, yuv: int, framing: Sequence[int], /
    ) -> NDArray[Any]: ...
    def to_picture(self, points: NDArray[np.float32], /) -> None: ...
