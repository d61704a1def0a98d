"""The recipes that trained the shipped chess nets on one GPU. See docs/gpu.md."""
