"""Time steps that mix loops with library calls."""
