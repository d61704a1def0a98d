"""Quoridor as compiled kernels."""
