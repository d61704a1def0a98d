"""Keras nets and how they learn. The only importer of TensorFlow."""
