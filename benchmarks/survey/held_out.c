// The kernels of held_out.k, with their extents first and their results last.
