"""Drills: mistakes, puzzles and repertoire lines on a spaced schedule, and today's practice."""
