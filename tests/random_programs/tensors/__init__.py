"""Random kernels over arrays with several axes.

A production is asked for a shape, and asks for the shapes that lead to it: a slice of `n` elements
asks for `n + 2`. A shape that no variable has becomes one more parameter.

| Module | Job |
|---|---|
| `shapes` | extents, slices, and the scope that collects parameters |
| `movement`, `folds`, `algebra`, `updates` | the productions |
| `kernels`, `patterns` | one kernel from a seed |
| `calls` | sizes and data, within a budget of work |
| `model` | what the twins call, beyond the model of the other programs |
"""
