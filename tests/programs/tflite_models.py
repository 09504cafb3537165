"""Writes TFLite models from expressions, and compares Skiff with LiteRT on them."""

from dataclasses import dataclass, field
from pathlib import Path

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from flatbuffers import flexbuffers

from operands import Random, as_array, case_name, draw_input_sets
from programs import assert_computes, convert

SAME, VALID = schema.Padding.SAME, schema.Padding.VALID
NONE, RELU, RELU_N1_TO_1, RELU6, TANH, SIGN_BIT = range(6)

# An operator's table of options is named after it, but for these.
OPTIONS = {
    **dict.fromkeys(["AVERAGE_POOL_2D", "MAX_POOL_2D", "L2_POOL_2D"], "Pool2D"),
    **dict.fromkeys(["MEAN", "SUM", "REDUCE_ALL", "REDUCE_ANY", "REDUCE_MAX", "REDUCE_MIN", "REDUCE_PROD"], "Reducer"),
    "CONV_3D_TRANSPOSE": "Conv3D",
    "UNIDIRECTIONAL_SEQUENCE_RNN": "SequenceRNN",
}


@dataclass(frozen=True, eq=False)
class Node:
    operator: str
    operands: tuple
    options: dict
    types: tuple
    custom: bytes | dict | None
    version: int
    output_rank: int  # As declared. LiteRT works it out for nearly every operator.

    def __repr__(self):
        return case_name(self.operator, self.operands, self.options)[:150]

    def outputs(self):
        return [Output(self, index) for index in range(len(self.types))]


@dataclass(frozen=True)
class Output:
    node: Node
    index: int


@dataclass(frozen=True, eq=False)
class Special:
    """A tensor with more of the schema's fields set. Without contents it is a variable."""

    contents: np.ndarray | None
    fields: dict = field(repr=False)


@dataclass(frozen=True, eq=False)
class Scaled:
    """Gives the tensor of another operand a scale and a zero point, or a list of each along an axis."""

    operand: object
    scales: float | list
    zeros: int | list = 0
    axis: int = 0

    def __repr__(self):
        return repr(self.operand)

    def parameters(self):
        scales, zeros = np.broadcast_arrays(np.atleast_1d(self.scales), self.zeros)
        fields = dict(scale=scales.tolist(), zeroPoint=zeros.tolist(), quantizedDimension=self.axis)
        return table("QuantizationParameters", **fields)


@dataclass(frozen=True, eq=False)
class Graph:
    """As an option, it stands for its index. Its effects are nodes without outputs, and run first."""

    inputs: list
    outputs: list
    effects: tuple = ()


def op(operator, *operands, types=None, custom=None, version=1, output_rank=0, **options):
    """An operand is a node, an output, a Random, a Special, a literal or None. The type defaults to the first's."""
    types = type_of(operands[0]) if types is None else types
    return Node(
        operator, operands, options, tuple(types) if isinstance(types, list) else (types,), custom, version, output_rank
    )


def variable(*shape):
    return Special(None, dict(shape=list(shape), isVariable=True))


def as_literal(value):
    """Python integers stand for int32."""
    array = as_array(value)
    return array.astype(np.int32) if array.dtype == np.int64 and not hasattr(value, "dtype") else array


def type_of(value):
    if isinstance(value, Scaled):
        return type_of(value.operand)
    if isinstance(value, Output):
        return value.node.types[value.index]
    if isinstance(value, Node):
        return value.types[0]
    if isinstance(value, Special):
        return np.float32
    return value.dtype if isinstance(value, Random) else as_literal(value).dtype


def type_code(dtype):
    """A type is NumPy's, or the schema's name for it."""
    return getattr(schema.TensorType, dtype if isinstance(dtype, str) else np.dtype(dtype).name.upper())


def table(kind, **fields):
    made = getattr(schema, f"{kind}T")()
    for name, value in fields.items():
        assert hasattr(made, name), f"{kind} has no {name}"
        setattr(made, name, value)
    return made


class Subgraph:
    def __init__(self, model, graph):
        self._model = model
        self._numbers = {}
        self.inputs = []
        self.stored = table("SubGraph", tensors=[], inputs=[], operators=[])
        model.stored.subgraphs.append(self.stored)
        for value in [*graph.inputs, *graph.effects]:
            self._number(value)
        self.stored.outputs = [self._number(value) for value in graph.outputs]

    def _number(self, value):
        if value is None:
            return -1
        if isinstance(value, Scaled):
            number = self._number(value.operand)
            self.stored.tensors[number].quantization = value.parameters()
            return number
        if isinstance(value, Output):
            return self._number(value.node) + value.index
        if not isinstance(value, Node | Random | Special):
            return self._add_constant(as_literal(value))
        if value not in self._numbers:
            add = {Node: self._add_node, Random: self._add_random, Special: self._add_special}[type(value)]
            self._numbers[value] = add(value)
        return self._numbers[value]

    def _add_tensor(self, dtype, **fields):
        tensors = self.stored.tensors
        tensors.append(table("Tensor", **{"name": f"t{len(tensors)}", "type": type_code(dtype), "shape": [], **fields}))
        return len(tensors) - 1

    def _add_constant(self, array, **fields):
        buffers = self._model.stored.buffers
        buffers.append(table("Buffer", data=np.frombuffer(array.tobytes(), np.uint8)))
        return self._add_tensor(array.dtype, **{"shape": list(array.shape), "buffer": len(buffers) - 1, **fields})

    def _add_special(self, special):
        if special.contents is None:
            return self._add_tensor(np.float32, **special.fields)
        return self._add_constant(special.contents, **special.fields)

    def _add_random(self, operand):
        if not operand.is_input:
            return self._add_constant(operand.draw(self._model.rng))
        signature = [-1 if isinstance(size, str) else size for size in operand.shape]
        name = operand.name or f"x{len(self.inputs)}"
        shape = [abs(size) for size in signature]
        self.inputs.append(operand)
        self.stored.inputs.append(self._add_tensor(operand.dtype, name=name, shape=shape, shapeSignature=signature))
        return self.stored.inputs[-1]

    def _add_node(self, node):
        inputs = [self._number(operand) for operand in node.operands]
        first = len(self.stored.tensors)
        outputs = [self._add_tensor(dtype, shape=[1] * node.output_rank) for dtype in node.types]
        self.stored.operators.append(self._model.make_operator(node, inputs, outputs))
        return first


class Model:
    def __init__(self, *outputs, effects=()):
        self.rng = np.random.default_rng(0)
        self.stored = table("Model", version=3, operatorCodes=[], subgraphs=[], buffers=[table("Buffer")])
        self.inputs = Subgraph(self, Graph([], outputs, effects)).inputs

    def add_subgraph(self, graph):
        index = len(self.stored.subgraphs)
        Subgraph(self, graph)
        return index

    def make_operator(self, node, inputs, outputs):
        code = getattr(schema.BuiltinOperator, node.operator, schema.BuiltinOperator.CUSTOM)
        codes = self.stored.operatorCodes
        fields = dict(builtinCode=code, deprecatedBuiltinCode=min(code, 127), version=node.version)
        codes.append(table("OperatorCode", customCode=node.operator, **fields))
        operator = table("Operator", opcodeIndex=len(codes) - 1, inputs=inputs, outputs=outputs)
        if node.custom is not None:
            custom = flexbuffers.Dumps(node.custom) if isinstance(node.custom, dict) else node.custom
            operator.customOptions = list(custom)
        if node.options:
            wanted = f"{OPTIONS.get(node.operator, node.operator)}Options".replace("_", "").lower()
            kind = next(name for name in dir(schema) if name.lower() == wanted)
            union = "" if hasattr(schema.BuiltinOptions, kind) else "2"
            options = table(kind, **{name: self._option(value) for name, value in node.options.items()})
            setattr(operator, f"builtinOptions{union}", options)
            setattr(operator, f"builtinOptions{union}Type", getattr(getattr(schema, f"BuiltinOptions{union}"), kind))
        return operator

    def _option(self, value):
        if isinstance(value, list):
            return [self._option(entry) for entry in value]
        return self.add_subgraph(value) if isinstance(value, Graph) else value

    def to_bytes(self):
        builder = flatbuffers.Builder()
        builder.Finish(self.stored.Pack(builder), b"TFL3")
        return bytes(builder.Output())

    def save(self, path="model.tflite"):
        Path(path).write_bytes(self.to_bytes())
        return path


def references(path, input_sets):
    """From one interpreter, which keeps its variables from run to run."""
    interpreter = Interpreter(path, experimental_op_resolver_type=OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES)
    ports = [port["index"] for port in interpreter.get_input_details()]
    for port, array in zip(ports, input_sets[0], strict=True):
        interpreter.resize_tensor_input(port, array.shape)
    interpreter.allocate_tensors()
    for inputs in input_sets:
        for port, array in zip(ports, inputs, strict=True):
            interpreter.set_tensor(port, array)
        interpreter.invoke()
        yield [np.asarray(interpreter.get_tensor(port["index"])) for port in interpreter.get_output_details()]


def reference(path, inputs):
    return next(references(path, [inputs]))


def assert_matches_reference(model, input_sets=None):
    path = model.save()
    file = convert(path)
    for inputs in input_sets or draw_input_sets(model.inputs):
        assert_computes(file, inputs, reference(path, inputs))


def assert_matches(model, formula, input_sets=None):
    """For what LiteRT lacks. `formula` takes the inputs, and gives the list of outputs."""
    file = convert(model.save())
    for inputs in input_sets or draw_input_sets(model.inputs):
        assert_computes(file, inputs, [np.asarray(output, np.float32) for output in formula(*inputs)])
