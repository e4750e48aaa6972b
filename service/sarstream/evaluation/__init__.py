"""Measure models: scoring, reports, published experiments and a chip simulator."""
