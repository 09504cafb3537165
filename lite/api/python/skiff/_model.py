"""A loaded model. Its runs are in predictor.h, which comes back here for inputs that need converting."""

import operator
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from numpy.typing import NDArray

from . import _native
from ._engines import OnnxRuntime, fields_of
from ._errors import Error
from ._pictures import Converter, Picture, Recipe
from ._ports import Port, as_input, find, names_of
from ._programs import FilePath


@dataclass(frozen=True)
class Step:
    """One call of a kernel in a run."""

    name: str
    """Of its first node."""
    kernel: str
    target: str
    nodes: int
    """0 for a conversion between memories, layouts or precisions."""
    shape: tuple[int, ...]
    multiply_adds: int
    seconds: float
    """0 unless the model was loaded with `profile`."""
    detour: str | None
    """Why it is not on the device that was listed first."""


class Model(_native.Predictor):
    """A model that is ready to run, made by `load`. Threads may share it, and their runs take turns."""

    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]

    def __init__(self, file: _native.File, options: Mapping[str, Any], log: Callable[[str], object] | None) -> None:
        super().__init__()
        self._file, self._options, self._log = file, options, log
        self._converters: dict[int, Converter] = {}
        self.inputs = tuple(Port(*fields) for fields in file.inputs())
        self.outputs = tuple(Port(*fields) for fields in file.outputs())
        self._open(file, {port.name: index for index, port in enumerate(self.inputs)}, log is not None, **options)

    def __repr__(self) -> str:
        return f"<skiff.Model from {names_of(self.inputs)} to {names_of(self.outputs)}>"

    def clone(self) -> "Model":
        """Returns a model with the same weights and options, but no bound state, that can run at the same time."""
        return Model(self._file, self._options, self._log)

    def bind_state(self, output: str | int, input: str | int) -> None:
        """From now on, a run that leaves out `input` takes the run before's `output` in its place."""
        self._bind_state(find(self.outputs, output, "output"), find(self.inputs, input, "input"))

    def steps(self) -> list[Step]:
        """Returns what the last run did, and where."""
        return [Step(*fields) for fields in self._steps()]

    def converter(self, input: str | int = 0, recipe: Recipe | None = None) -> Converter:
        """Returns the converter that `run` uses for this input's pictures, or a new one for another recipe."""
        index = find(self.inputs, input, "input")
        if recipe is not None:
            return Converter(self._file, index, recipe)
        if index not in self._converters:
            self._converters[index] = Converter(self._file, index, None)
        return self._converters[index]

    def _arrange(self, arrays: Sequence[object], named: Mapping[str, object]) -> tuple[NDArray[Any] | None, ...]:
        """Puts the inputs in the model's order, each as the runtime reads it."""
        if len(arrays) > len(self.inputs):
            raise Error(f"{len(arrays)} inputs were given, but the model's inputs are {names_of(self.inputs)}")
        given = dict(enumerate(arrays))
        for name, value in named.items():
            index = find(self.inputs, name, "input")
            if index in given:
                raise Error(f"input {name!r} was given both by position and by name; give it once")
            given[index] = value
        return tuple(self._as_input(index, given.get(index)) for index in range(len(self.inputs)))

    def _as_input(self, index: int, value: object) -> NDArray[Any] | None:
        if isinstance(value, Picture):
            return self.converter(index).convert(value)
        return None if value is None else as_input(value, self.inputs[index])


def load(
    source: FilePath | bytes | bytearray | memoryview,
    *,
    copy: bool = False,
    threads: int = 1,
    targets: Sequence[str] = "cpu",
    cores: Literal["big", "little", "all", "unpinned"] = "big",
    pool: _native.Pool | None = None,
    fp16: bool = False,
    max_isa: str = "",
    device: str | int = "",
    cache_dir: FilePath | None = None,
    tune: bool = False,
    profile: bool = False,
    engine: OnnxRuntime | None = None,
    log: Callable[[str], object] | None = None,
) -> Model:
    """Maps the .skiff file at a path, or copies one from bytes, and makes it ready to run.

    With `copy`, a file is read into memory instead, so that others may overwrite it. With a `pool`, the model uses
    its threads instead of `threads` and `cores`. An `engine` is offered each node before the targets are. `log` is
    called with each of the runtime's notes. The other keywords are the flags of skiff_run and skiff_bench.
    """
    if isinstance(source, str | os.PathLike):
        file = _native.File.load(_encoded(source), bool(copy))
    elif isinstance(source, bytes | bytearray | memoryview):
        file = _native.File.copy(bytes(source))
    else:
        raise TypeError(f"the source is a {type(source).__name__}; give a .skiff file's path, or its bytes")
    options = dict(
        threads=operator.index(threads),
        targets=targets if isinstance(targets, str) else ",".join(targets),
        cores=cores,
        pool=pool,
        fp16=bool(fp16),
        max_isa=max_isa,
        device=str(device),
        cache_dir=_encoded(cache_dir or ""),
        tune=bool(tune),
        profile=bool(profile),
        engine=fields_of(engine) if engine else None,
    )
    return Model(file, options, log)


def _encoded(path: FilePath) -> bytes:
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise Error(f"the path {path!r} has a null character; give a file's contents as bytes")
    return encoded
