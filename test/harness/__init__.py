"""What the whole-program tests, the fuzzer and the benchmarks share."""
