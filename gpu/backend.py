"""Keras on JAX. It stands in for training/core/backend.py, so that the nets are the same code."""

import os
import sys

os.environ["KERAS_BACKEND"] = "jax"

import keras

sys.modules["deeppurple.training.core.backend"] = sys.modules[__name__]
keras.config.set_dtype_policy("mixed_bfloat16")
