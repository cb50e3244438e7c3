"""The numba kernels of raysim: arrays in, arrays out, and nothing imported from raysim."""
