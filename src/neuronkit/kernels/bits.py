"""Sets of rows as 64-bit words."""

from typing import Any, TypeAlias

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from neuronkit.core.arrays import BoolArray

Words: TypeAlias = NDArray[np.uint64]


def pack_rows(holds: BoolArray) -> Words:
    """Pack the last axis, row 0 in the lowest bit. The last word is padded with zeros."""
    packed = np.packbits(holds, axis=-1, bitorder="little")
    padded = np.zeros((*packed.shape[:-1], -(-packed.shape[-1] // 8) * 8), np.uint8)
    padded[..., : packed.shape[-1]] = packed
    return padded.view("<u8")


def _popcount(typing_context: Any, word: Any) -> Any:
    """The number of set bits in a uint64, as an int64. It can be called only in a kernel."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), generate


popcount: Any = intrinsic(_popcount)
