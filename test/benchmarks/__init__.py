"""Loops timed beside hand-written CUDA and OpenACC."""
