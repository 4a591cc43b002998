"""Intrinsics that Numba lacks: SIMD on sixteen floats, bit operations and an atomic compare-and-swap.

Each lane rounds exactly as a lone float64 does, and a lone float stands for the same value in every
lane. A mask is an integer with a bit for each lane. LLVM splits a vector over whatever registers the
processor has.
"""

from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, register_model

Vector = Any
Value = Any  # of LLVM
intrinsic: Any = extending.intrinsic

WIDTH = 16
_INT32, _INT64 = ir.IntType(32), ir.IntType(64)
_DOUBLES, _FLOATS = ir.VectorType(ir.DoubleType(), WIDTH), ir.VectorType(ir.FloatType(), WIDTH)


class _VectorType(types.Type):
    pass


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _DOUBLES)


_vector = _VectorType("Vector")


def _shuffled(builder: Any, a: Value, b: Value, order: Sequence[int]) -> Value:
    return builder.shuffle_vector(a, b, ir.VectorType(_INT32, len(order))(list(order)))


def _spread(builder: Any, value: Value) -> Value:
    if isinstance(value.type, ir.VectorType):
        return value
    first = builder.insert_element(ir.VectorType(value.type, WIDTH)(None), value, _INT32(0))
    return _shuffled(builder, first, first, [0] * WIDTH)


def _emitting(emit: Callable[..., Value]) -> Any:
    """Numba's form of `emit(builder, *arguments)`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Value:
        kinds = zip(signature.args, values, strict=True)
        values = [
            context.make_array(t)(context, builder, v).data if isinstance(t, types.Array) else v
            for t, v in kinds
        ]
        return emit(builder, *values)

    return generate


def _lanewise(combine: Callable[[Any, Value, Value], Value], result: Any = _vector) -> Any:
    def emit(builder: Any, a: Value, b: Value) -> Value:
        return combine(builder, _spread(builder, a), _spread(builder, b))

    return intrinsic(lambda typing, a, b: (result(a, b), _emitting(emit)))


def _choice(relation: str) -> Callable[[Any, Value, Value], Value]:
    """Gives the second value if either is NaN."""
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(relation, a, b), a, b)


def _comparison(relation: str) -> Any:
    """Gives the mask of where it holds, which it never does for NaN."""

    def compare(builder: Any, a: Value, b: Value) -> Value:
        return builder.zext(builder.bitcast(builder.fcmp_ordered(relation, a, b), ir.IntType(WIDTH)), _INT64)

    return _lanewise(compare, types.int64)


def _reduction(combine: Callable[[Any, Value, Value], Value]) -> Any:
    def emit(builder: Any, vector: Value) -> Value:
        while half := vector.type.count // 2:
            halves = (_shuffled(builder, vector, vector, range(start, start + half)) for start in (0, half))
            vector = combine(builder, *halves)
        return builder.extract_element(vector, _INT32(0))

    return intrinsic(lambda typing, vector: (types.float64(vector), _emitting(emit)))


plus = _lanewise(ir.IRBuilder.fadd)
minus = _lanewise(ir.IRBuilder.fsub)
times = _lanewise(ir.IRBuilder.fmul)
larger = _lanewise(_choice(">"))
smaller = _lanewise(_choice("<"))
below = _comparison("<")
differ = _comparison("!=")
least = _reduction(_choice("<"))
greatest = _reduction(_choice(">"))
total = _reduction(ir.IRBuilder.fadd)


def _address(builder: Any, array: Value, start: Value, kind: Any) -> Value:
    return builder.bitcast(builder.gep(array, [start]), kind.as_pointer())


@intrinsic
def load(typing: Any, array: Any, start: Any) -> Any:
    """`array.flat[start : start + WIDTH]`, unchecked: the array needs that much padding."""
    kind = _FLOATS if array.dtype == types.float32 else _DOUBLES

    def emit(builder: Any, array: Value, start: Value) -> Value:
        return builder.fpext(builder.load(_address(builder, array, start, kind), align=4), _DOUBLES)

    return _vector(array, types.int64), _emitting(emit)


@intrinsic
def store(typing: Any, array: Any, start: Any, vector: Any) -> Any:
    """The reverse of `load`."""

    def emit(builder: Any, array: Value, start: Value, vector: Value) -> None:
        builder.fence("acquire", "singlethread")  # or LLVM makes masked stores, slow on AMD
        builder.store(_spread(builder, vector), _address(builder, array, start, _DOUBLES), align=8)

    return types.void(array, types.int64, vector), _emitting(emit)


@intrinsic
def where(typing: Any, bits: Any, a: Any, b: Any) -> Any:
    """`a` where the mask is set, and `b` elsewhere."""

    def emit(builder: Any, bits: Value, a: Value, b: Value) -> Value:
        flags = builder.bitcast(builder.trunc(bits, ir.IntType(WIDTH)), ir.VectorType(ir.IntType(1), WIDTH))
        return builder.select(flags, _spread(builder, a), _spread(builder, b))

    return _vector(types.int64, a, b), _emitting(emit)


@intrinsic
def moved_up(typing: Any, vector: Any) -> Any:
    """Each value one rank higher, and zero in the first. Rank r is in lane `r % 2 * 8 + r // 2`.

    In that order, half of the vector moves as it is.
    """

    def emit(builder: Any, vector: Value) -> Value:
        return _shuffled(builder, vector, _DOUBLES(None), [WIDTH, *range(8, 15), *range(8)])

    return _vector(vector), _emitting(emit)


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start to bring `array.flat[index]` into the processor's cache."""

    def emit(builder: Any, array: Value, index: Value) -> None:
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT32, _INT32, _INT32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        address = _address(builder, array, index, ir.IntType(8))
        builder.call(function, [address, _INT32(0), _INT32(3), _INT32(1)])  # to read, to keep, as data

    return types.void(array, types.int64), _emitting(emit)


@intrinsic
def take_lane(typing: Any, bits: Any) -> Any:
    """The lowest lane of a mask that is not empty, and the rest of the mask."""

    def emit(builder: Any, bits: Value) -> Value:
        rest = builder.and_(bits, builder.sub(bits, _INT64(1)))
        return cgutils.pack_array(builder, [builder.cttz(bits, cgutils.true_bit), rest])

    return types.UniTuple(types.int64, 2)(types.int64), _emitting(emit)


@intrinsic
def count_bits(typing: Any, bits: Any) -> Any:
    return types.int64(types.int64), _emitting(ir.IRBuilder.ctpop)


@intrinsic
def swap_if(typing: Any, array: Any, index: Any, expected: Any, new: Any) -> Any:
    """Set `array[index]` to `new` unless another thread has changed it from `expected`; say whether."""

    def emit(builder: Any, array: Value, index: Value, expected: Value, new: Value) -> Value:
        return builder.extract_value(
            builder.cmpxchg(builder.gep(array, [index]), expected, new, "seq_cst"), 1
        )

    return types.boolean(array, types.int64, array.dtype, array.dtype), _emitting(emit)
