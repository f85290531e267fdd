"""Runs kernels against guard pages and under sanitizers, and fails their allocations in turn.

| File | Job |
|---|---|
| `heap.cpp`, `heap.py` | the allocator that takes the place of the runtime's, and its controls |
| `builds.py` | links modules with it, as Kiln compiles them or with ASan and UBSan |
| `subjects.py` | arguments for the kernels of a file, and for random programs |
| `trials.py` | what is done with one call; it runs as a process of its own |
| `routines.k` | products, factorisations, staging and the loads that may stray |
| `starved.cpp` | the runtime's own allocator, while malloc, mmap and new threads fail |
| `interpreter.py` | calls through the binding while Python's own allocations fail |
"""
