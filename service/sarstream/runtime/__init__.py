"""Presets, the streaming trainer, the model version, and what every transport calls."""
