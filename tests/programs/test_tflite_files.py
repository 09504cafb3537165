"""How TFLite files store weights, shapes and entry points, and what is refused."""

import zipfile
from pathlib import Path

import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter

from damage import DAMAGES
from operands import fed, stored, weight
from programs import assert_computes, assert_refused, call, convert, succeed
from tflite_models import (
    SAME,
    SIGN_BIT,
    Graph,
    Model,
    Scaled,
    Special,
    assert_matches_reference,
    op,
    reference,
    table,
    type_code,
)

F32 = np.float32
MATRIX = stored(4, 8).draw(np.random.default_rng(0))
X = fed(2, 8).draw(np.random.default_rng(1))


def product(weights):
    return op("FULLY_CONNECTED", fed("n", 8), weights, None)


def assert_not_converted(model, *flags, naming):
    assert_refused("skiff_opt", model.save(), "--out=m.skiff", *flags, naming=naming)


def test_16_bit_and_quantized_weights():
    bfloats = Special((MATRIX.view(np.uint32) >> 16).astype(np.uint16), dict(type=type_code("BFLOAT16")))
    model = Model(
        product(op("DEQUANTIZE", MATRIX.astype(np.float16), types=F32)),
        product(op("CAST", bfloats, types=F32)),
        product(op("DEQUANTIZE", Scaled((MATRIX * 99 + 128).astype(np.uint8), [0.01], [120]), types=F32)),
        product(op("DEQUANTIZE", Scaled((MATRIX * 99).astype(np.int8), [0.01, 0.02] * 4, [0] * 8, axis=1), types=F32)),
    )
    assert_matches_reference(model)


def sparse(dense, block, index_kind):
    """Compressed rows of blocks. Axes where the block is 1 are not cut."""
    rows, columns = dense.shape[0] // block[0], dense.shape[1] // block[1]
    blocks = dense.reshape(rows, block[0], columns, block[1]).transpose(0, 2, 1, 3)
    kept = np.random.default_rng(2).random((rows, columns)) < 0.5
    kind = ["Int32Vector", "Uint16Vector", "Uint8Vector"].index(index_kind) + 1
    lists = dict(arraySegments=[0, *kept.sum(1).cumsum()], arrayIndices=list(kept.nonzero()[1]))
    lists = {name: table(index_kind, values=values) for name, values in lists.items()}
    cut = [axis for axis in range(2) if block[axis] > 1]
    levels = [
        table("DimensionMetadata", denseSize=rows),
        table("DimensionMetadata", format=1, arraySegmentsType=kind, arrayIndicesType=kind, **lists),
        *(table("DimensionMetadata", denseSize=block[axis]) for axis in cut),
    ]
    sparsity = table("SparsityParameters", traversalOrder=list(range(len(levels))), blockMap=cut, dimMetadata=levels)
    return Special(blocks[kept].ravel(), dict(shape=list(dense.shape), sparsity=sparsity))


def test_sparse_weights():
    halves = op("DENSIFY", sparse(MATRIX.astype(np.float16), (1, 1), "Uint16Vector"), types=np.float16)
    model = Model(
        product(op("DEQUANTIZE", halves, types=F32)),
        product(op("DENSIFY", sparse(MATRIX, (2, 4), "Uint8Vector"))),
        product(sparse(MATRIX, (1, 4), "Int32Vector")),
    )
    assert_matches_reference(model)


def test_weights_after_the_flatbuffer_and_a_zip_of_metadata():
    model = Model(product(MATRIX))
    expected = reference(model.save(), [X])
    model.stored.buffers[1] = table("Buffer", offset=4096, size=MATRIX.nbytes)
    path = Path("model.tflite")
    path.write_bytes(model.to_bytes().ljust(4096, b"\0") + MATRIX.tobytes())
    whole = path.read_bytes()
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("labels.txt", "cat\ndog\n")
    assert_computes(convert(path), [X], expected)
    path.write_bytes(whole[:-1])
    assert_refused("skiff_opt", path, "--out=m.skiff", naming="cut off")


def test_an_old_file_has_only_short_operator_codes():
    model = Model(op("TANH", fed(3)))
    model.stored.operatorCodes[0].builtinCode = 0
    assert_matches_reference(model)


def test_fixed_shapes_can_be_replaced():
    conv = op("CONV_2D", fed(1, 4, 4, 2), weight(3, 3, 3, 2), stored(3), padding=SAME, strideH=2, strideW=2)
    path = Model(conv).save()
    x = fed(2, 7, 5, 2).draw(np.random.default_rng(0))
    assert_computes(convert(path, "--input_shape=x0:2x7x5x2"), [x], reference(path, [x]))


def test_an_empty_batch_keeps_its_other_dimensions():
    y = op("RELU", product(MATRIX))
    batch = op("SLICE", op("SHAPE", y, types=np.int32, outType=type_code(np.int32)), [0], [1])
    file = convert(Model(op("RESHAPE", y, op("CONCATENATION", batch, [-1, 2], axis=0))).save())
    for x in X[:0], X:
        assert_computes(file, [x], [np.maximum(x @ MATRIX.T, 0).reshape(len(x), 2, 2)])


def test_ports_may_be_inputs_constants_repeated_or_nameless():
    x, unused = fed(3), fed(2)
    y = op("NEG", x)
    model = Model(x, y, y, stored(2), effects=[unused])
    for tensor in model.stored.subgraphs[0].tensors:
        tensor.name = None
    assert_matches_reference(model)


def two_signatures():
    model = Model(op("NEG", fed(3)))
    a, b = fed(2, 8), fed(8)
    model.add_subgraph(Graph([a, b], [op("SUB", a, b), op("MUL", a, b)]))

    def signature(key, subgraph, inputs, outputs):
        inputs, outputs = ([table("TensorMap", name=k, tensorIndex=v) for k, v in p.items()] for p in (inputs, outputs))
        return table("SignatureDef", signatureKey=key, subgraphIndex=subgraph, inputs=inputs, outputs=outputs)

    model.stored.signatureDefs = [
        signature("pair", 1, dict(right=1, left=0), dict(product=3, difference=2)),
        signature("negate", 0, dict(value=0), dict(opposite=1)),
    ]
    return model


def test_signatures_choose_the_subgraph_and_name_its_ports():
    path = two_signatures().save()
    assert_computes(convert(path, "--input_shape=value:8"), [X[0]], [-X[0]])
    expected = Interpreter(path).get_signature_runner("pair")(left=X, right=X[0])
    file = convert(path, "--signature=pair")
    assert_computes(file, [X, X[0]], [expected["difference"], expected["product"]])
    assert all(name.encode() in Path(file).read_bytes() for name in ["left", "right", "difference", "product"])


def test_a_wrong_signature_is_answered_with_the_right_ones():
    assert_not_converted(two_signatures(), "--signature=serve", naming="'pair', 'negate'")


def test_every_unsupported_node_is_listed_at_once():
    x = fed(3)
    body = Graph([x], [op("InsideBody", x)])
    branch = op("IF", op("FlexErf", fed(), types=bool), fed(3), thenSubgraphIndex=body, elseSubgraphIndex=body)
    others = op("MULTINOMIAL", fed(1, 3), 2), op("ADD", fed(3), fed(3), fusedActivationFunction=SIGN_BIT)
    result = call("skiff_opt", Model(branch, *others).save(), "--out=m.skiff")
    assert result.returncode == 1
    for part in ["FlexErf", "without SELECT_TF_OPS", "InsideBody", "MULTINOMIAL", "fused activation 5"]:
        assert part in result.stderr


def test_a_subgraph_that_calls_itself_is_refused():
    assert_not_converted(Model(op("STABLEHLO_COMPOSITE", fed(3), decompositionSubgraphIndex=0)), naming="nested")


def test_the_operators_are_listed():
    assert "TFLite_Detection_PostProcess" in succeed("skiff_opt", "--list_ops")


@pytest.mark.parametrize("damage", sorted(DAMAGES))
def test_a_damaged_file_is_refused(damage):
    model = Model(product(MATRIX))
    model.stored.operatorCodes[0].customCode = "FC3"  # Its last byte ends the file, with no padding after it.
    path = Path(model.save())
    DAMAGES[damage](path)
    assert_refused("skiff_opt", path, "--out=m.skiff", naming="model.tflite")


def test_no_changed_byte_crashes_the_converter():
    rows = op("RESHAPE", product(sparse(MATRIX, (2, 4), "Uint8Vector")), newShape=[1, -1, 3])
    whole = Model(op("Landmarks2TransformMatrix", rows, version=2, custom=dict(subset_idxs=[0, 1]))).to_bytes()
    rng = np.random.default_rng(0)
    # A sparse matrix with millions more columns is valid, and only slow.
    columns = whole.index(np.int32([2, *MATRIX.shape]).tobytes()) + 8
    for place in rng.choice(np.delete(np.arange(len(whole)), [columns + 2, columns + 3]), 200, replace=False):
        changed = bytearray(whole)
        changed[place] ^= int(rng.choice([0x01, 0x10, 0x80, 0xFF]))
        Path("model.tflite").write_bytes(changed)
        result = call("skiff_opt", "model.tflite", "--out=m.skiff", "--check=false")
        assert result.returncode in (0, 1), place
        assert "Sanitizer" not in result.stderr, place
