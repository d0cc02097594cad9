"""Sixteen numbers that a kernel handles at once, and hints about memory.

A loop that LLVM vectorises by itself spends a short row almost wholly in its scalar remainder.
These are LLVM's portable vectors, which it maps to whatever registers the processor has.
An operation can be called only in a kernel, on C-ordered arrays, with flat and unchecked places.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model
from numpy.typing import DTypeLike, NDArray

LANES = 16
_INT = ir.IntType(32)
_CACHE_LINE = 64


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """Zeros from the start of a cache line, where wide loads are fastest."""
    room = np.zeros(math.prod(shape) + LANES, dtype)
    start = -room.ctypes.data % _CACHE_LINE // room.itemsize
    return room[start : start + math.prod(shape)].reshape(shape)


class _Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: _Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, LANES))


def _operation(typing: Any) -> Any:
    return intrinsic(typing)


@_operation
def load(typing_context: Any, array: Any, place: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = context.get_value_type(signature.return_type)
        return _read(builder, _address(context, builder, array, *arguments), vector)

    return _Lanes(array.dtype)(array, types.intp), generate


@_operation
def load_first(typing_context: Any, array: Any, place: Any, count: Any) -> Any:
    """As `load`, but lanes from `count` on are 0 and their memory is not touched."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = context.get_value_type(signature.return_type)
        address = _address(context, builder, array, *arguments[:2])
        address = builder.bitcast(address, vector.as_pointer())
        mask = builder.icmp_signed("<", _places(range(LANES)), _repeated(builder, arguments[2]))
        name = f"llvm.masked.load.v{LANES}f{array.dtype.bitwidth}.p0"
        return _call(builder, name, vector, [address, _INT(1), mask, vector(None)])

    return _Lanes(array.dtype)(array, types.intp, types.int32), generate


@_operation
def store(typing_context: Any, array: Any, place: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, array, *arguments[:2])
        stored = _converted(context, builder, arguments[2], lanes, _Lanes(array.dtype))
        _write(builder, address, stored)

    return types.none(array, types.intp, lanes), generate


@_operation
def zeros(typing_context: Any, array: Any) -> Any:
    """Zeros of the array's precision."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.get_value_type(signature.return_type)(None)

    return _Lanes(array.dtype)(array), generate


@_operation
def add_product(typing_context: Any, base: Any, left: Any, right: Any) -> Any:
    """base + left × right, in the precision of `base`. A factor may be a single number."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _add_product(context, builder, arguments, signature.args)

    return base(base, left, right), generate


@_operation
def minimum(typing_context: Any, left: Any, right: Any) -> Any:
    """The lesser in each lane. `right` may be a single number."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        other = _converted(context, builder, arguments[1], right, left)
        return builder.select(builder.fcmp_ordered("<", arguments[0], other), arguments[0], other)

    return left(left, right), generate


@_operation
def accumulate(typing_context: Any, array: Any, place: Any, left: Any, right: Any) -> Any:
    """Add left × right to the lanes at this place. A factor may be a single number."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kinds = (_Lanes(array.dtype), left, right)
        address = _address(context, builder, array, *arguments[:2])
        before = _read(builder, address, context.get_value_type(kinds[0]))
        _write(builder, address, _add_product(context, builder, (before, *arguments[2:]), kinds))

    return types.none(array, types.intp, left, right), generate


@_operation
def rescaled(typing_context: Any, values: Any, centres: Any, factors: Any) -> Any:
    """(values - centres) × factors, in the precision of `centres`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        widened = _converted(context, builder, arguments[0], values, centres)
        return builder.fmul(builder.fsub(widened, arguments[1]), arguments[2])

    return centres(values, centres, centres), generate


@_operation
def total(typing_context: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (vector,) = arguments
        while (half := vector.type.count // 2) >= 1:
            low, high = (_picked(builder, vector, range(at, at + half)) for at in (0, half))
            vector = builder.fadd(low, high)
        return builder.extract_element(vector, _INT(0))

    return lanes.dtype(lanes), generate


@_operation
def store_totals(typing_context: Any, array: Any, place: Any, four: Any) -> Any:
    """Store the totals of a tuple of four. They share their shuffles, so it costs about two."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def pair_sums(left: Any, right: Any, count: int) -> Any:
            halves = [_places(range(odd, 2 * count, 2)) for odd in (0, 1)]
            return builder.fadd(*(builder.shuffle_vector(left, right, half) for half in halves))

        first, second, third, fourth = cgutils.unpack_tuple(builder, arguments[2])
        sums = pair_sums(pair_sums(first, second, LANES), pair_sums(third, fourth, LANES), LANES)
        while sums.type.count > 4:
            sums = pair_sums(sums, sums, sums.type.count // 2)
        _write(builder, _address(context, builder, array, *arguments[:2]), sums)

    return types.none(array, types.intp, four), generate


@_operation
def prefetch(typing_context: Any, array: Any, place: Any) -> Any:
    """Start to bring this place into the cache. One outside the array does no harm."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = builder.bitcast(_address(context, builder, array, *arguments), cgutils.voidptr_t)
        for_reading, keep_close, data_cache = _INT(0), _INT(3), _INT(1)
        hints = [for_reading, keep_close, data_cache]
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), [address, *hints])

    return types.none(array, types.intp), generate


@_operation
def borrowed(typing_context: Any, array: Any) -> Any:
    """A kernel's argument without the reference count that each inlined call would update."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        view = context.make_array(array)(context, builder, arguments[0])
        view.meminfo = view.meminfo.type(None)
        return view._getvalue()

    return array(array), generate


def _address(context: Any, builder: Any, array_type: Any, array: Any, place: Any) -> Any:
    return builder.gep(context.make_array(array_type)(context, builder, array).data, [place])


def _read(builder: Any, address: Any, vector_type: Any) -> Any:
    return builder.load(builder.bitcast(address, vector_type.as_pointer()), align=1)


def _write(builder: Any, address: Any, vector: Any) -> None:
    builder.store(vector, builder.bitcast(address, vector.type.as_pointer()), align=1)


def _add_product(context: Any, builder: Any, values: Any, kinds: Any) -> Any:
    base, left, right = (
        _converted(context, builder, value, kind, kinds[0])
        for value, kind in zip(values, kinds, strict=True)
    )
    name = f"llvm.fmuladd.v{LANES}f{kinds[0].dtype.bitwidth}"
    return _call(builder, name, base.type, [left, right, base])


def _call(builder: Any, name: str, result: Any, arguments: list[Any]) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def _places(numbers: Sequence[int]) -> Any:
    return ir.VectorType(_INT, len(numbers))(list(numbers))


def _picked(builder: Any, vector: Any, places: Sequence[int]) -> Any:
    return builder.shuffle_vector(vector, vector, _places(places))


def _repeated(builder: Any, number: Any) -> Any:
    single = builder.insert_element(ir.VectorType(number.type, 1)(None), number, _INT(0))
    return _picked(builder, single, [0] * LANES)


def _converted(context: Any, builder: Any, value: Any, kind: Any, wanted: _Lanes) -> Any:
    if not isinstance(kind, _Lanes):
        return _repeated(builder, context.cast(builder, value, kind, wanted.dtype))
    if kind == wanted:
        return value
    convert = builder.fpext if wanted.dtype == types.float64 else builder.fptrunc
    return convert(value, context.get_value_type(wanted))
