# Tests of the C API and the LAPACK layer.
