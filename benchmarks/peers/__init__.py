"""One module per peer. Each function is named after a kernel, and returns ways to run it."""
