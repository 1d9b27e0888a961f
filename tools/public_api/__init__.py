"""Lists the public API, and compares that with the lists in tests/project/api."""
