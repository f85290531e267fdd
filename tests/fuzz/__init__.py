"""Fuzzers for all that Kiln parses: quick in test_fuzz.py, and long with `make fuzz`."""
