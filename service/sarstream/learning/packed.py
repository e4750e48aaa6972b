"""Products of a few rows with a fixed matrix: most of the work in classifying a chip.

BLAS rearranges the matrix at each call, which costs more than a small batch's arithmetic. For a
single row, its speed is limited by reading memory. Here the matrix is rearranged once, and stored
with 16 bits for each entry. The sums are float32 and always run in the same order, so a row's
result does not depend on its batch.
"""

from typing import Any

import numpy as np
from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from sarstream.jit import njit

LANES = 64  # The matrix is stored in panels of this many columns.
ROWS = 4  # Rows that share one pass over a panel. Their sums stay in registers.


class PackedMatrix:
    """x ↦ x @ matrix + bias, with each entry kept to 2⁻¹⁶ of the largest in its column."""

    def __init__(self, matrix: NDArray[Any], bias: NDArray[Any]) -> None:
        depth, width = matrix.shape
        self.bias = np.array(bias, np.float32).reshape(width)
        self.steps = (np.abs(matrix).max(axis=0) / 32767 + 1e-30).astype(np.float32)
        whole = np.zeros((depth, -(-width // LANES) * LANES), np.int16)
        whole[:, :width] = np.rint(matrix / self.steps)
        self.panels = np.ascontiguousarray(whole.reshape(depth, -1, LANES).swapaxes(0, 1))

    def __call__(self, X: NDArray[Any], *, plus_square: bool = False) -> NDArray[np.float32]:
        """Map the rows of X. `plus_square` adds ‖x‖² to each, as a squared distance needs."""
        X = np.ascontiguousarray(X, np.float32)
        return np.asarray(_multiply(X, self.panels, self.steps, self.bias, plus_square))


@intrinsic(prefer_literal=True)
def _panel_sums(typing: Any, X: Any, panel: Any, sums: Any, rows: Any) -> Any:
    """sums[:rows] = X[:rows] @ panel, for contiguous arrays and a constant `rows`.

    This is written in LLVM's portable vectors, since numba's loops keep such sums in memory.
    """
    single = ir.FloatType()
    floats, shorts = ir.VectorType(single, LANES), ir.VectorType(ir.IntType(16), LANES)
    first_lane = ir.VectorType(ir.IntType(32), LANES)(None)
    fused = ("contract",)

    def generate(context: Any, build: Any, signature: Any, args: Any) -> None:
        x, entries, out = (
            context.make_array(kind)(context, build, value)
            for kind, value in zip(signature.args[:3], args[:3], strict=True)
        )
        depth = build.extract_value(entries.shape, 0)
        totals = [cgutils.alloca_once_value(build, floats(None)) for _ in range(rows.literal_value)]
        with cgutils.for_range(build, depth) as k:
            line = build.gep(build.bitcast(entries.data, shorts.as_pointer()), [k.index])
            line = build.sitofp(build.load(line, align=2), floats)
            for row, total in enumerate(totals):
                at = build.add(build.mul(depth, depth.type(row)), k.index)
                value = build.load(build.gep(x.data, [at]))
                value = build.insert_element(floats(None), value, depth.type(0))
                term = build.fmul(build.shuffle_vector(value, value, first_lane), line, flags=fused)
                build.store(build.fadd(build.load(total), term, flags=fused), total)
        for row, total in enumerate(totals):
            line = build.gep(build.bitcast(out.data, floats.as_pointer()), [depth.type(row)])
            build.store(build.load(total), line, align=4)

    return types.void(X, panel, sums, rows), generate


@njit(nogil=True, cache=True)
def _multiply(
    X: NDArray[Any],
    panels: NDArray[Any],
    steps: NDArray[Any],
    bias: NDArray[Any],
    plus_square: bool,
) -> NDArray[np.float32]:
    if X.shape[1] != panels.shape[1]:
        raise ValueError("The vectors' length does not fit this model.")
    out = np.empty((len(X), len(bias)), np.float32)
    sums = np.empty((ROWS, LANES), np.float32)
    squares = (X * X).sum(axis=1) if plus_square else np.zeros(len(X), np.float32)
    for p in range(len(panels)):
        start, stop, first = p * LANES, (p + 1) * LANES, 0
        step, shift = steps[start:stop], bias[start:stop]
        while first < len(X):
            if len(X) - first >= ROWS:
                _panel_sums(X[first:], panels[p], sums, ROWS)
                count = ROWS
            else:
                _panel_sums(X[first:], panels[p], sums, 1)
                count = 1
            for row in range(count):
                line, square = out[first + row, start:stop], squares[first + row]
                for lane in range(len(line)):
                    line[lane] = sums[row, lane] * step[lane] + shift[lane] + square
            first += count
    return out
