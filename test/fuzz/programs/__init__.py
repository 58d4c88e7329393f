"""Random whole programs: host code of many kinds between kernels."""
