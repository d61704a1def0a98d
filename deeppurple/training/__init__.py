"""Keras nets and how they learn. Only this package imports Keras, TensorFlow or PyTorch."""
