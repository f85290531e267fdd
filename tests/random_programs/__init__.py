"""Seeded random Kiln programs, each with a twin in Python that says what it must compute.

| Module | Job |
|---|---|
| `syntax` | paired Kiln and Python text, scopes, and the grammar that the productions join |
| `expressions`, `statements`, `functions`, `flows` | the productions; a new construct is one more |
| `indices` | arithmetic on positions, which may wrap |
| `programs` | one kernel with its helpers, from a seed |
| `tensors` | a second grammar, of arrays with several axes, on the same machinery |
| `model` | what the Python twins call: the documented meaning of each operation, in NumPy |
| `inputs`, `layouts` | extents and data, and the views and overlaps in which they are passed |
| `paths` | builds a module, lists the paths of a call, and compares bits |
| `compare` | holds one program to its twin |
| `trials`, `shrink` | run programs apart from the test, and make one that fails smaller |
| `faults` | plants a fault in each pass, for them to catch |
"""
