"""Building an ONNX graph a node at a time."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from neuronkit.core.errors import NeuronkitError

try:
    import onnx
    from onnx import helper, numpy_helper
except ModuleNotFoundError:
    raise NeuronkitError(
        "An export to onnx needs the onnx package. Install it with: pip install onnx"
    ) from None

DOUBLE, INT64, BOOL, STRING = map(
    onnx.TensorProto.DataType.Value, ("DOUBLE", "INT64", "BOOL", "STRING")
)
# The oldest opset and IR version that will do. Regular expressions came with opset 20.
_FOR_NUMBERS, _FOR_TEXT = (17, 8), (20, 9)
_SECOND_AXIS = np.array([1], np.int64)


class Graph:
    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        self._inputs: list[onnx.ValueInfoProto] = []
        self._outputs: list[onnx.ValueInfoProto] = []

    def input(self, name: str, element: int, *width: int) -> str:
        self._inputs.append(helper.make_tensor_value_info(name, element, ["n_rows", *width]))
        return name

    def output(self, name: str, value: str, element: int, *width: int) -> None:
        self._nodes.append(helper.make_node("Identity", [value], [name]))
        self._outputs.append(helper.make_tensor_value_info(name, element, ["n_rows", *width]))

    def node(self, operator: str, *operands: str | ArrayLike, **attributes: Any) -> str:
        """Text is the name of an earlier value. Any other operand becomes a constant."""
        names = [one if isinstance(one, str) else self._constant(one) for one in operands]
        result = f"neuronkit/{operator}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [result], **attributes))
        return result

    def doubles(self, value: str) -> str:
        return self.node("Cast", value, to=DOUBLE)

    def columns(self, matrix: str, places: Sequence[int]) -> str:
        return self.node("Gather", matrix, np.array(places, np.int64), axis=1)

    def side_by_side(self, matrices: Sequence[str]) -> str:
        return self.node("Concat", *matrices, axis=1) if matrices[1:] else matrices[0]

    def as_column(self, vector: str) -> str:
        return self.node("Unsqueeze", vector, _SECOND_AXIS)

    def as_vector(self, column: str) -> str:
        return self.node("Squeeze", column, _SECOND_AXIS)

    def row_sums(self, matrix: str) -> str:
        return self.node("ReduceSum", matrix, _SECOND_AXIS)

    def any_in_row(self, flags: str) -> str:
        return self.node("Greater", self.row_sums(self.doubles(flags)), 0.0)

    def serialized(self, description: str) -> bytes:
        has_text = any(node.op_type == "RegexFullMatch" for node in self._nodes)
        opset, version = _FOR_TEXT if has_text else _FOR_NUMBERS
        model = helper.make_model(
            helper.make_graph(self._nodes, "model", self._inputs, self._outputs, self._constants),
            opset_imports=[helper.make_opsetid("", opset)],
            ir_version=version,
            producer_name="neuronkit",
            doc_string=description,
        )
        return bytes(model.SerializeToString())

    def _constant(self, values: ArrayLike) -> str:
        name = f"neuronkit/constant_{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(values), name))
        return name
