"""ResNet-18 with a linear head, as an ONNX graph. The weights are random, which costs the same."""

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

SIDE = 112


def session(classes):
    """Return the network on one thread. Batch normalisation is folded into the convolutions."""
    nodes, weights, rng = [], [], np.random.default_rng(0)

    def node(kind, *inputs, **attributes):
        nodes.append(helper.make_node(kind, inputs, [f"node{len(nodes)}"], **attributes))
        return nodes[-1].output[0]

    def weight(*shape):
        values = rng.normal(0, np.prod(shape[1:]) ** -0.5, shape).astype(np.float32)
        weights.append(numpy_helper.from_array(values, f"weight{len(weights)}"))
        return weights[-1].name

    def convolve(x, before, after, side, stride):
        kernel, bias = weight(after, before, side, side), weight(after)
        return node("Conv", x, kernel, bias, strides=[stride] * 2, pads=[side // 2] * 4)

    x, before = node("Relu", convolve("images", 3, 64, 7, 2)), 64
    x = node("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for after in (64, 64, 128, 128, 256, 256, 512, 512):
        stride = after // before
        inner = convolve(node("Relu", convolve(x, before, after, 3, stride)), after, after, 3, 1)
        shortcut = x if stride == 1 else convolve(x, before, after, 1, stride)
        x, before = node("Relu", node("Add", inner, shortcut)), after
    pooled = node("Flatten", node("GlobalAveragePool", x))
    scores = node("Gemm", pooled, weight(classes, 512), weight(classes), transB=1)

    images = helper.make_tensor_value_info("images", TensorProto.FLOAT, ["n", 3, SIDE, SIDE])
    output = helper.make_tensor_value_info(scores, TensorProto.FLOAT, ["n", classes])
    graph = helper.make_graph(nodes, "resnet18", [images], [output], weights)
    model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 17)])
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(
        model.SerializeToString(), options, providers=["CPUExecutionProvider"]
    )
