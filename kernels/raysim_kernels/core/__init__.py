"""What all kernels use: the compiler, random numbers, vectors, and pausing a draw."""
