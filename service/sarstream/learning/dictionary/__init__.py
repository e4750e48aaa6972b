"""The supervised kernel dictionary, and the sparse classifiers that it is compared with."""
