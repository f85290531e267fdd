"""Measures the math functions against MPFR.

| File | Job |
|---|---|
| `arguments.py` | where to look: special values, the whole range, and the hard regions |
| `judge.cpp` | the worst error among some results |
| `meter.py` | runs the kernels, and hands their results to the judge |
"""
