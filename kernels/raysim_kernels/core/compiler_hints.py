"""Hints to the processor and the compiler. They change speed, never a result."""

from typing import Any

from llvmlite import ir

from raysim_kernels.core.simd import INDEX, address_of, helpers, intrinsic, types


@intrinsic
def prefetch(typing: Any, array: Any, position: Any) -> Any:
    """Ask the processor to fetch an element that will be needed soon."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = builder.bitcast(address_of(context, builder, array, values), helpers.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [address.type, INDEX, INDEX, INDEX])
        function = helpers.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, INDEX(0), INDEX(3), INDEX(1)])  # read, keep close, data

    return types.void(array, types.int64), lower


@intrinsic
def seldom(typing: Any, condition: Any) -> Any:
    """The condition, with a hint that keeps the code it guards out of the hot loop."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bit = ir.IntType(1)
        kind = ir.FunctionType(bit, [bit, bit])
        function = helpers.get_or_insert_function(builder.module, kind, "llvm.expect.i1")
        return builder.call(function, [values[0], bit(0)])

    return types.boolean(types.boolean), lower
