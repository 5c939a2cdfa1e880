"""The decorators that make kernels."""

from ..jit import Array, fixed_kernel, helper, inline, kernel, prefetch

__all__ = ["Array", "fixed_kernel", "helper", "inline", "kernel", "prefetch"]
