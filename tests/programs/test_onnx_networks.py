"""Small ONNX networks that invite each of the optimizer's rewrites, or look as if they did."""

from pathlib import Path

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper

from onnx_models import Model, assert_matches_reference, op, value_info
from operands import draw_input_sets, fed, integers, stored, weight

X = fed(2, 6, 9, 8)


def conv(x, inputs=6, outputs=6, size=3, stride=1, group=1, bias=True):
    parameters = [weight(outputs, inputs // group, size, size), *([stored(outputs)] if bias else [])]
    return op("Conv", x, *parameters, strides=[stride] * 2, pads=[size // 2] * 4, group=group)


def norm(x, channels=6):
    return op("BatchNormalization", x, *(stored(channels) for _ in range(3)), stored(channels, low=0.25))


def relu(x):
    return op("Relu", x)


def hard_swish(x):
    return op("Div", op("Mul", x, op("Clip", op("Add", x, 3.0), 0.0, 6.0)), 6.0)


def inner_values_as_outputs():
    y = conv(X)
    normalized = norm(y)
    return [relu(normalized), y, normalized]


def convolution_with_two_readers():
    y = conv(X)
    return [op("Add", norm(y), relu(y))]


def shared_weights():
    w, b = weight(6, 6, 1, 1), stored(6)
    return [norm(op("Conv", norm(op("Conv", X, w, b)), w, b)), op("Conv", X, w)]


def residual_blocks():
    x = op("MaxPool", relu(norm(conv(X, 6, 20), 20)), kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    x = relu(op("Add", norm(conv(relu(conv(x, 20, 20)), 20, 20), 20), x))
    x = relu(op("Add", conv(x, 20, 35, size=1, stride=2), conv(x, 20, 35, stride=2)))
    return [op("Softmax", op("Gemm", op("Flatten", op("GlobalAveragePool", x)), weight(7, 35), stored(7), transB=1))]


def inverted_residuals():
    x = conv(fed(1, 3, 45, 37), 3, 10, stride=2)
    for size in [3, 5]:
        y = op("Clip", norm(conv(x, 10, 50, size=1), 50), 0.0, 6.0)
        y = hard_swish(norm(conv(y, 50, 50, size=size, group=50), 50))
        x = op("Add", x, norm(conv(y, 50, 10, size=1), 10))
    return [x]


def squeeze_and_excite():
    y = hard_swish(conv(X, 6, 20))
    gate = op("HardSigmoid", conv(relu(conv(op("GlobalAveragePool", y), 20, 5, size=1)), 5, 20, size=1))
    return [conv(op("Add", y, op("Mul", y, gate)), 20, 6, size=1)]


def channel_shuffle():
    x = conv(X)
    for _ in range(2):
        kept, changed = op("Split", x, axis=1, outputs=2).outputs()
        joined = op("Concat", kept, relu(conv(changed, 3, 3)), axis=1)
        swapped = op("Transpose", op("Reshape", joined, [2, 2, 3, 9, 8]), perm=[0, 2, 1, 3, 4])
        x = op("Reshape", swapped, [2, -1, 9, 8])
    return [conv(x)]


def feature_pyramid():
    fine = relu(conv(fed("n", 3, "h", "w"), 3, 6, stride=2))
    coarse = conv(fine, stride=2)
    merged = op("Add", conv(fine, size=1), op("Resize", coarse, None, [1, 1, 2.0, 2.0]))
    smooth = op("Resize", coarse, None, None, op("Shape", fine), mode="linear")
    head = conv(op("Concat", merged, smooth, fine, axis=1), 18, 5)
    head = relu(norm(op("ConvTranspose", head, weight(5, 4, 2, 2), stored(4), strides=[2, 2]), 4))
    return [op("Sigmoid", head)]


def shape_arithmetic():
    y = conv(fed("n", 6, "h", "w"))
    n, c, h, w = (op("Unsqueeze", op("Gather", op("Shape", y), axis), [0]) for axis in range(4))
    rows = op("Reshape", y, op("Concat", n, c, op("Mul", h, w), axis=0))
    half = op("Cast", op("Floor", op("Mul", op("Cast", w, to=TensorProto.FLOAT), 0.5)), to=TensorProto.INT64)
    return [op("MatMul", op("Transpose", rows, perm=[0, 2, 1]), stored(6, 5)), op("Slice", y, [0], half, [3]), half]


def channels_last_block():
    y = op("Transpose", conv(X, group=6), perm=[0, 2, 3, 1])
    y = op("LayerNormalization", y, stored(6), stored(6), opset=20)
    y = op("MatMul", op("Gelu", op("Add", op("MatMul", y, stored(6, 19)), stored(19))), weight(19, 6))
    return [op("Add", X, op("Transpose", y, perm=[0, 3, 1, 2]))]


def axes_after_convolution():
    y = conv(X)
    return [
        op("Softmax", y, axis=1),
        op("ReduceMean", y, axes=[2], keepdims=0),
        op("ReduceMax", y, axes=[1]),
        op("Gather", y, [4, 1], axis=1),
        op("Slice", y, [-1, 1], [0, 4], [3, 1], [-2, 1]),
        op("Concat", y, X, axis=2),
        op("Pad", y, [0, 1, 2, 0, 0, 0, 1, 3]),
        op("PRelu", y, stored(6, 1, 1)),
        op("MatMul", y, stored(8, 3)),
        op("Gemm", op("Flatten", y), weight(5, 432), transB=1),
        op("DepthToSpace", conv(y, 6, 8), blocksize=2, mode="CRD"),
    ]


def long_elementwise_chain():
    values = [conv(X)]
    for _ in range(20):
        values.append(op("Tanh", op("Add", op("Mul", values[-1], stored(6, 1, 1)), fed(8))))
    return [op("Sum", *values)]


def outputs_that_need_no_work():
    y = relu(X)
    return [X, stored(2, 3), op("Identity", X), y, op("Identity", y), op("Reshape", y, [-1])]


NETWORKS = {
    "batch_norm_after_conv": [relu(norm(conv(X, bias=False)))],
    "batch_norm_after_grouped_convs": [norm(conv(norm(conv(X, 6, 12, group=6), 12), 12, 6, group=2))],
    "batch_norm_after_grouped_transpose": [norm(op("ConvTranspose", X, weight(6, 3, 3, 3), group=2, strides=[2, 2]))],
    "batch_norm_after_gemm": [norm(op("Gemm", fed(3, 7), stored(7, 6), stored(6), alpha=0.5, beta=2.0))],
    "batch_norm_across_matmul_rows": [norm(op("MatMul", fed(2, 6, 7), stored(7, 6)))],
    "batch_norm_after_activation": [norm(relu(conv(X)))],
    "batch_norm_before_padded_conv": [conv(norm(X))],
    "batch_norm_after_fed_weights": [norm(op("Conv", X, fed(6, 6, 1, 1)))],
    "bias_before_batch_norm": [norm(op("Add", conv(X), stored(1, 6, 1, 1)))],
    "constant_on_the_left": [op("Sub", stored(6, 1, 1), conv(X)), op("Div", 2.0, op("Exp", conv(X)))],
    "constant_by_pixel": [norm(op("Add", op("Mul", conv(X), stored(9, 8)), stored(1, 6, 9, 8)))],
    "constant_by_column_as_long_as_channels": [op("Add", op("Mul", conv(fed(1, 6, 6, 6)), stored(6)), stored(6, 1))],
    "constant_of_higher_rank": [op("Add", conv(X), stored(1, 1, 6, 1, 1))],
    "add_enlarges_conv": [relu(op("Add", conv(op("GlobalAveragePool", X), size=1), X))],
    "add_enlarges_conv_at_run_time": [relu(op("Add", conv(fed(1, 6, 1, 8)), fed(1, 6, "one_then_many", 8)))],
    "add_enlarges_batch_at_run_time": [op("Add", conv(fed(1, 6, 3, 8)), fed("one_then_many", 6, 3, 8))],
    "residual_stops_broadcasting_at_run_time": [op("Add", conv(fed(1, 6, 5, 8)), fed(1, 6, "one_then_many", 8))],
    "pad_before_conv": [conv(op("Pad", X, [0, 0, 1, 0, 0, 0, 2, 1], value), stride=2) for value in [0.0, 1.0]],
    "pad_before_pool": [
        op(pool, op("Pad", X, [0, 0, 1, 1, 0, 0, 1, 1]), kernel_shape=[2, 2]) for pool in ["MaxPool", "AveragePool"]
    ],
    "same_padding_at_open_sizes": [
        op("Conv", fed(1, 6, "h", "w"), weight(5, 6, 4, 4), auto_pad="SAME_UPPER", strides=[3, 3])
    ],
    "transposes_in_a_row": [op("Transpose", relu(op("Transpose", fed(4, 4, 4), perm=[1, 2, 0])), perm=[1, 2, 0])],
    "casts_in_a_row": [op("Cast", op("Cast", conv(X), to=TensorProto.INT32), to=TensorProto.FLOAT)],
    "no_inputs": [relu(norm(conv(stored(1, 6, 3, 4))))],
} | {
    build.__name__: build()
    for build in [
        inner_values_as_outputs,
        convolution_with_two_readers,
        shared_weights,
        residual_blocks,
        inverted_residuals,
        squeeze_and_excite,
        channel_shuffle,
        feature_pyramid,
        shape_arithmetic,
        channels_last_block,
        axes_after_convolution,
        long_elementwise_chain,
        outputs_that_need_no_work,
    ]
}


@pytest.mark.parametrize("name", NETWORKS)
def test_network_matches_onnxruntime(name):
    assert_matches_reference(Model(*NETWORKS[name]))


def test_reshape_by_an_input():
    (x,) = draw_input_sets([X])[0]
    model = Model(relu(op("Reshape", conv(X), integers(3))))
    assert_matches_reference(model, [[x, np.array(shape)] for shape in [[2, 54, 8], [-1, 0, 4]]])


def test_unused_input_keeps_its_place():
    model = Model(conv(X))
    model.proto.graph.input.insert(0, value_info("unused", np.float32, [3]))
    assert_matches_reference(model, draw_input_sets([fed(3), X]))


def test_constants_listed_as_inputs_are_not_asked_for():
    model = Model(op("Conv", X, weight(5, 6, 3, 3), stored(5), opset=7))
    model.proto.ir_version = 3
    graph = model.proto.graph
    graph.input.extend(value_info(tensor.name, np.float32, tensor.dims) for tensor in graph.initializer)
    assert_matches_reference(model)


def test_constants_in_typed_fields():
    model = Model(op("Reshape", op("Gather", conv(X), np.int32([-1, 2]), axis=1), [-1, 8]))
    for tensor in model.proto.graph.initializer:
        tensor.CopyFrom(helper.make_tensor(tensor.name, tensor.data_type, tensor.dims, numpy_helper.to_array(tensor)))
    assert_matches_reference(model)


@pytest.mark.parametrize("one_file", [True, False])
def test_external_data_is_found_beside_the_model(one_file):
    Path("folder").mkdir()
    options = dict(save_as_external_data=True, size_threshold=0, all_tensors_to_one_file=one_file, location="weights")
    assert_matches_reference(Model(norm(conv(X))), path="folder/model.onnx", **options)
    assert len(list(Path("folder").iterdir())) > 1
