"""Lp-INMF. `lp_inmf` is the estimator, and each other module is one of its solvers."""
