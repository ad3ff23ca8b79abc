"""A vector of floats as wide as the processor's registers, for numba kernels.

Numba vectorises only an innermost loop, which cannot keep a block of sums in registers. These
few operations let a kernel do so. LLVM lowers them for any processor. Each also names what it
does in NumPy, which is what runs with NUMBA_DISABLE_JIT=1.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import config, types
from numba.extending import intrinsic, models, overload, register_model

from softnn.core.arrays import Array
from softnn.core.jit import inlined, kernel

VECTOR_BYTES = 64 if binding.get_host_cpu_features().get("avx512f") else 32
BUNDLE = 4 if VECTOR_BYTES == 64 else 2  # vectors; four bundles fill half of the registers
_FLAGS = ("contract",)


class Vector(types.Type):
    def __init__(self, dtype: types.Float, registers: int = 1) -> None:
        self.dtype, self.lanes = dtype, registers * VECTOR_BYTES * 8 // dtype.bitwidth
        super().__init__(f"Vector({dtype} x {self.lanes})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


def _operation(in_numpy: Callable[..., Any]) -> Any:
    return lambda definition: in_numpy if config.DISABLE_JIT else intrinsic(definition)


def _lanes_at(array: Array, at: int, count: int = 0) -> Array:
    return array.reshape(-1)[at : at + (count or lanes(array))]


def _address(context: Any, builder: Any, array_type: Any, array: Any, at: Any, kind: Any) -> Any:
    if array_type.layout != "C":
        raise TypeError(f"Flat places need an array in C order, not {array_type}.")
    data = context.make_array(array_type)(context, builder, array).data
    vector = context.get_value_type(kind)
    return builder.bitcast(builder.gep(data, [at], inbounds=True), vector.as_pointer())


def _as_vector(context: Any, builder: Any, value: Any, kind: Any, vector: Vector) -> Any:
    if isinstance(kind, Vector):
        return value
    empty = ir.Constant(context.get_value_type(vector), ir.Undefined)
    number = context.cast(builder, value, kind, vector.dtype)
    first = builder.insert_element(empty, number, ir.IntType(32)(0))
    everywhere = ir.Constant(ir.VectorType(ir.IntType(32), vector.lanes), None)
    return builder.shuffle_vector(first, empty, everywhere)


@_operation(lambda array: VECTOR_BYTES // array.itemsize)
def lanes(_: Any, array: Any) -> Any:
    """How many numbers make a vector, at the precision of this array or vector."""
    return types.intp(array), lambda context, *_: context.get_constant(
        types.intp, Vector(array.dtype).lanes
    )


@_operation(lambda array, at: _lanes_at(array, at).copy())
def load(_: Any, array: Any, at: Any) -> Any:
    """The vector that starts at a flat place of an array. Bounds are not checked."""
    vector = Vector(array.dtype)
    return vector(array, types.intp), lambda context, builder, _, args: builder.load(
        _address(context, builder, array, args[0], args[1], vector), align=4
    )


@_operation(
    lambda array, at, step: np.concatenate([load(array, at + i * step) for i in range(BUNDLE)])
)
def load_bundle(_: Any, array: Any, at: Any, step: Any) -> Any:
    """`BUNDLE` vectors, `step` places apart, as one long vector that takes several registers."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        parts, place = [], args[1]
        for _ in range(BUNDLE):
            address = _address(context, builder, array, args[0], place, Vector(array.dtype))
            parts.append(builder.load(address, align=4))
            place = builder.add(place, args[2])
        while len(parts) > 1:
            places = ir.VectorType(ir.IntType(32), 2 * parts[0].type.count)
            both = places(list(range(places.count)))
            parts = [
                builder.shuffle_vector(*parts[i : i + 2], both) for i in range(0, len(parts), 2)
            ]
        return parts[0]

    return Vector(array.dtype, BUNDLE)(array, types.intp, types.intp), generate


@_operation(lambda array, at, vector: np.copyto(_lanes_at(array, at, len(vector)), vector))
def store(_: Any, array: Any, at: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, array, args[0], args[1], vector), align=4)

    return types.void(array, types.intp, vector), generate


@_operation(lambda array, at: None)
def prefetch(_: Any, array: Any, at: Any) -> Any:
    """Start to bring a flat place of an array into the cache. Any place is harmless."""

    def generate(context: Any, builder: Any, _: Any, args: Any) -> None:
        number, pointer = ir.IntType(32), ir.IntType(8).as_pointer()
        data = context.make_array(array)(context, builder, args[0]).data
        kind = ir.FunctionType(ir.VoidType(), [pointer, number, number, number])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        address = builder.bitcast(builder.gep(data, [args[1]]), pointer)
        builder.call(function, [address, number(0), number(3), number(1)])

    return types.void(array, types.intp), generate


@_operation(lambda like, number: np.full(lanes(like), number, like.dtype))
def splat(_: Any, like: Any, number: Any) -> Any:
    """`number` in every lane, with the precision of the array or vector `like`."""
    vector = Vector(like.dtype)
    return vector(like, number), lambda context, builder, _, args: _as_vector(
        context, builder, args[1], number, vector
    )


@_operation(lambda like, number: np.full(BUNDLE * lanes(like), number, like.dtype))
def splat_bundle(_: Any, like: Any, number: Any) -> Any:
    bundle = Vector(like.dtype, BUNDLE)
    return bundle(like, number), lambda context, builder, _, args: _as_vector(
        context, builder, args[1], number, bundle
    )


def _lanewise(in_numpy: Callable[..., Any], emit: Callable[[Any, Any, Any], Any]) -> Any:
    """A function of two vectors, of which one may be a number."""

    @_operation(in_numpy)
    def function(_: Any, left: Any, right: Any) -> Any:
        vector = left if isinstance(left, Vector) else right

        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            pairs = zip(args, signature.args, strict=True)
            return emit(builder, *(_as_vector(context, builder, *pair, vector) for pair in pairs))

        return vector(left, right), generate

    return function


def _define_operator(symbol: Any, instruction: str) -> None:
    function = _lanewise(
        symbol, lambda builder, a, b: getattr(builder, instruction)(a, b, flags=_FLAGS)
    )

    @overload(symbol)
    def implementation(left, right):  # type: ignore[no-untyped-def]  # numba compares signatures
        if isinstance(left, Vector) or isinstance(right, Vector):
            return lambda left, right: function(left, right)


for _name, _instruction in (("add", "fadd"), ("sub", "fsub"), ("mul", "fmul"), ("truediv", "fdiv")):
    _define_operator(getattr(operator, _name), _instruction)
    _define_operator(getattr(operator, f"i{_name}"), _instruction)


def _emit_maximum(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


minimum = _lanewise(
    np.minimum, lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b)
)
maximum = _lanewise(np.maximum, _emit_maximum)
equal = _lanewise(
    lambda a, b: (a == b).astype(a.dtype),
    lambda builder, a, b: builder.uitofp(builder.fcmp_ordered("==", a, b), a.type),
)


def _emit_fold(builder: Any, first: Any, second: Any) -> Any:
    places = ir.VectorType(ir.IntType(32), first.type.count)
    evens, odds = (places(list(range(start, 2 * places.count, 2))) for start in (0, 1))
    return builder.fadd(*(builder.shuffle_vector(first, second, at) for at in (evens, odds)))


# The sums of neighbouring lanes: the first vector's, then the second's.
fold = _lanewise(lambda a, b: np.append(a, b).reshape(-1, 2).sum(axis=1), _emit_fold)


def _bit_layout(vector: Vector) -> tuple[Any, int, int]:
    """The integers that have a vector's bits, the bits of its fraction, and its exponent's bias."""
    integers = ir.VectorType(ir.IntType(vector.dtype.bitwidth), vector.lanes)
    return (integers, 23, 127) if vector.dtype.bitwidth == 32 else (integers, 52, 1023)


@_operation(lambda vector: np.frexp(vector)[1].astype(vector.dtype) - 1)
def exponent(_: Any, vector: Any) -> Any:
    """floor(log2(x)) of positive, normal numbers."""
    integers, fraction_bits, bias = _bit_layout(vector)

    def generate(_: Any, builder: Any, __: Any, args: Any) -> Any:
        stored = builder.lshr(builder.bitcast(args[0], integers), integers(fraction_bits))
        return builder.sitofp(builder.sub(stored, integers(bias)), args[0].type)

    return vector(vector), generate


@_operation(lambda vector: np.exp2(np.floor(vector)))
def whole_power_of_two(_: Any, vector: Any) -> Any:
    """2 ** floor(x), for results that are normal numbers."""
    integers, fraction_bits, bias = _bit_layout(vector)

    def generate(_: Any, builder: Any, __: Any, args: Any) -> Any:
        floats = args[0].type
        stored = builder.fptosi(builder.fadd(args[0], floats(float(bias))), integers)
        return builder.bitcast(builder.shl(stored, integers(fraction_bits)), floats)

    return vector(vector), generate


def _over_lanes(in_numpy: Callable[..., Any], emit: Callable[[Any, Any, Any], Any]) -> Any:
    """One number from a vector's lanes, by halving."""

    @_operation(in_numpy)
    def function(_: Any, vector: Any) -> Any:
        def generate(_: Any, builder: Any, __: Any, args: Any) -> Any:
            total, width = args[0], vector.lanes
            while width := width // 2:
                places = ir.VectorType(ir.IntType(32), width)
                halves = (places(list(range(start, start + width))) for start in (0, width))
                total = emit(builder, *(builder.shuffle_vector(total, total, at) for at in halves))
            return builder.extract_element(total, ir.IntType(32)(0))

        return vector.dtype(vector), generate

    return function


add_lanes = _over_lanes(np.sum, lambda builder, a, b: builder.fadd(a, b))
largest_lane = _over_lanes(np.max, _emit_maximum)


@inlined
def peak(values: Array) -> float:
    """The largest of a row in C order. Numba does not vectorise `max`."""
    n, most = lanes(values), values[0]
    if len(values) < n:
        for value in values:
            most = max(most, value)
        return most
    found = load(values, len(values) - n)
    for at in range(0, len(values) - n, n):
        found = maximum(found, load(values, at))
    return largest_lane(found)


@inlined
def peak_place(values: Array) -> int:
    """`argmax`, in the same way."""
    most, found = peak(values), np.int32(len(values) - 1)
    for at in range(len(values)):
        found = min(found, np.int32(at) if values[at] == most else np.int32(len(values)))
    return int(found)


@kernel
def aligned_zeros(size: int, like: Array) -> Array:
    """A vector that straddles two cache lines loads at half the speed."""
    spare = np.zeros(size + 16, like.dtype)
    start = (64 - np.int64(spare.ctypes.data) % 64) % 64 // spare.itemsize
    return spare[start : start + size]


def aligned_array(size: int, dtype: Any) -> Array:
    """`aligned_zeros` outside a kernel. NumPy asks for huge pages, and numba does not."""
    spare = np.zeros(size + 16, dtype)
    start = -spare.ctypes.data % 64 // spare.itemsize
    return spare[start : start + size]


@_operation(lambda number: int(number).bit_count())
def count_bits(_: Any, number: Any) -> Any:
    return types.int64(types.uint64), lambda _, builder, __, args: builder.ctpop(args[0])
