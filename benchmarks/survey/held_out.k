// Kernels that Kiln is not tuned on. They are timed only to see how general its speed is.
