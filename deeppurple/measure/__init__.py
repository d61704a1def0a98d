"""Accuracy, matches, puzzles and plots."""
