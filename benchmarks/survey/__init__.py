"""Ordinary kernels, written as a user would write them, and each timed in four cases.

A family has three files: the kernels in `.k`, the loops in `.c`, and in `.py` the array forms,
the loops for Numba and the sizes.
"""
