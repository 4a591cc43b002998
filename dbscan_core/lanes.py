"""Processor instructions that Numba has no words for: sixteen floats at once, bits, an atomic swap.

A set of lanes is an integer, a bit for each. LLVM maps the vectors onto whatever the processor has,
and each lane rounds exactly as a lone float64 does.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, register_model

intrinsic: Any = extending.intrinsic

WIDTH = 16
_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
_INT32, _INT64 = ir.IntType(32), ir.IntType(64)


class _LanesType(types.Type):
    pass


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


_lanes = _LanesType("Lanes")


def _shuffled(builder: Any, a: Any, b: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(a, b, ir.VectorType(_INT32, len(order))(order))


def _spread(builder: Any, value: Any) -> Any:
    """A lone float stands for the same value in every lane."""
    if value.type == _VECTOR:
        return value
    first = builder.insert_element(_VECTOR(None), value, _INT32(0))
    return _shuffled(builder, first, first, [0] * WIDTH)


def _lanewise(emit: Callable[[Any, Any, Any], Any], result: Any = _lanes) -> Any:
    def operation(typing: Any, a: Any, b: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return emit(builder, *(_spread(builder, value) for value in values))

        return result(a, b), generate

    return intrinsic(operation)


def _smaller(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


def _comparison(relation: str) -> Any:
    """Gives the set of lanes where it holds, which it never does for NaN."""

    def emit(builder: Any, a: Any, b: Any) -> Any:
        return builder.zext(builder.bitcast(builder.fcmp_ordered(relation, a, b), ir.IntType(WIDTH)), _INT64)

    return _lanewise(emit, types.int64)


plus = _lanewise(ir.IRBuilder.fadd)
minus = _lanewise(ir.IRBuilder.fsub)
times = _lanewise(ir.IRBuilder.fmul)
larger = _lanewise(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
smaller = _lanewise(_smaller)  # like `larger`, it gives its second argument if either is NaN
below = _comparison("<")
differ = _comparison("!=")
moved_up = _lanewise(lambda builder, a, b: _shuffled(builder, a, b, [WIDTH, *range(WIDTH - 1)]))  # b enters


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """Of the element of a contiguous array (first argument) at a flat index (second)."""
    array = context.make_array(signature.args[0])(context, builder, values[0])
    return builder.gep(array.data, [values[1]])


@intrinsic
def load(typing: Any, array: Any, start: Any) -> Any:
    """`array.flat[start : start + WIDTH]`, unchecked: the array needs that much padding."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, signature, values)
        return builder.load(builder.bitcast(address, _VECTOR.as_pointer()), align=8)

    return _lanes(array, types.int64), generate


@intrinsic
def store(typing: Any, array: Any, start: Any, lanes: Any) -> Any:
    """The reverse of `load`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _address(context, builder, signature, values)
        builder.store(_spread(builder, values[2]), builder.bitcast(address, _VECTOR.as_pointer()), align=8)

    return types.void(array, types.int64, lanes), generate


@intrinsic
def where(typing: Any, bits: Any, a: Any, b: Any) -> Any:
    """`a` in the lanes of the set, `b` in the others."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        flags = builder.bitcast(
            builder.trunc(values[0], ir.IntType(WIDTH)), ir.VectorType(ir.IntType(1), WIDTH)
        )
        return builder.select(flags, _spread(builder, values[1]), _spread(builder, values[2]))

    return _lanes(types.int64, a, b), generate


@intrinsic
def least(typing: Any, lanes: Any) -> Any:
    """The smallest value in any lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        rest = values[0]
        while half := rest.type.count // 2:
            halves = (_shuffled(builder, rest, rest, [*range(start, start + half)]) for start in (0, half))
            rest = _smaller(builder, *halves)
        return builder.extract_element(rest, _INT32(0))

    return types.float64(lanes), generate


@intrinsic
def take_lane(typing: Any, bits: Any) -> Any:
    """The lowest lane of a set that is not empty, and the rest of the set."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lane = builder.cttz(values[0], cgutils.true_bit)
        rest = builder.and_(values[0], builder.sub(values[0], _INT64(1)))
        return context.make_tuple(builder, signature.return_type, [lane, rest])

    return types.UniTuple(types.int64, 2)(types.int64), generate


@intrinsic
def count_lanes(typing: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, values: builder.ctpop(values[0])


@intrinsic
def swap_if(typing: Any, array: Any, index: Any, expected: Any, new: Any) -> Any:
    """Set `array[index]` to `new` unless another thread has changed it from `expected`; say whether."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        outcome = builder.cmpxchg(_address(context, builder, signature, values), *values[2:], "seq_cst")
        return builder.extract_value(outcome, 1)

    return types.boolean(array, types.int64, array.dtype, array.dtype), generate
