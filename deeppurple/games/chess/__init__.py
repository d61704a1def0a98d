"""Chess as compiled kernels over bitboards."""
