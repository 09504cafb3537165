"""Writes two of timm's classifiers as ONNX, from their trained weights alone."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

Weights = Mapping[str, NDArray[Any]]


class Graph:
    """Collects nodes. Layers are named by their prefix in timm's state dict."""

    def __init__(self, weights: Weights) -> None:
        self.weights = weights
        self.nodes: list[onnx.NodeProto] = []

    def add(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"{operator.lower()}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name], name, **attributes))
        return name

    def conv_norm(self, x: str, conv: str, norm: str, stride: int = 1, depthwise: bool = False) -> str:
        channels, _, size, _ = self.weights[f"{conv}.weight"].shape
        window = dict(kernel_shape=[size] * 2, strides=[stride] * 2, pads=[size // 2] * 4)
        x = self.add("Conv", x, f"{conv}.weight", group=channels if depthwise else 1, **window)
        statistics = [f"{norm}.{name}" for name in ("weight", "bias", "running_mean", "running_var")]
        return self.add("BatchNormalization", x, *statistics)

    def relu6(self, x: str) -> str:
        return self.add("Clip", x, "zero", "six")

    def classifier(self, x: str, layer: str) -> None:
        x = self.add("Flatten", self.add("GlobalAveragePool", x))
        self.add("Gemm", x, f"{layer}.weight", f"{layer}.bias", transB=1)


def mobilenetv2(g: Graph) -> None:
    x = g.relu6(g.conv_norm("x", "conv_stem", "bn1", stride=2))
    x = g.relu6(g.conv_norm(x, "blocks.0.0.conv_dw", "blocks.0.0.bn1", depthwise=True))
    x = g.conv_norm(x, "blocks.0.0.conv_pw", "blocks.0.0.bn2")
    for stage, strides in enumerate([(2, 1), (2, 1, 1), (2, 1, 1, 1), (1, 1, 1), (2, 1, 1), (1,)], start=1):
        for index, stride in enumerate(strides):
            block = f"blocks.{stage}.{index}"
            y = g.relu6(g.conv_norm(x, f"{block}.conv_pw", f"{block}.bn1"))
            y = g.relu6(g.conv_norm(y, f"{block}.conv_dw", f"{block}.bn2", stride, depthwise=True))
            y = g.conv_norm(y, f"{block}.conv_pwl", f"{block}.bn3")
            x = g.add("Add", y, x) if index > 0 else y
    g.classifier(g.relu6(g.conv_norm(x, "conv_head", "bn2")), "classifier")


def resnet18(g: Graph) -> None:
    x = g.add("Relu", g.conv_norm("x", "conv1", "bn1", stride=2))
    x = g.add("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for stage, strides in enumerate([(1, 1), (2, 1), (2, 1), (2, 1)], start=1):
        for index, stride in enumerate(strides):
            block = f"layer{stage}.{index}"
            y = g.add("Relu", g.conv_norm(x, f"{block}.conv1", f"{block}.bn1", stride))
            y = g.conv_norm(y, f"{block}.conv2", f"{block}.bn2")
            if stride > 1:
                x = g.conv_norm(x, f"{block}.downsample.0", f"{block}.downsample.1", stride)
            x = g.add("Relu", g.add("Add", y, x))
    g.classifier(x, "fc")


@dataclass(frozen=True)
class Network:
    repository: str
    add_layers: Callable[[Graph], None]

    def to_onnx(self, weights: Weights) -> onnx.ModelProto:
        """The model takes ImageNet-normalized RGB and gives logits."""
        g = Graph({**weights, "zero": np.array(0, np.float32), "six": np.array(6, np.float32)})
        self.add_layers(g)
        g.nodes[-1].output[0] = "logits"
        used = {name for node in g.nodes for name in node.input}
        graph = helper.make_graph(
            g.nodes,
            self.repository,
            [helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, ["batch", 3, 224, 224])],
            [helper.make_tensor_value_info("logits", onnx.TensorProto.FLOAT, ["batch", 1000])],
            [numpy_helper.from_array(array, name) for name, array in g.weights.items() if name in used],
        )
        return helper.make_model(graph, ir_version=7, opset_imports=[helper.make_opsetid("", 13)])


NETWORKS = {
    "mobilenetv2": Network("timm/mobilenetv2_100.ra_in1k", mobilenetv2),
    "resnet18": Network("timm/resnet18.a1_in1k", resnet18),
}
