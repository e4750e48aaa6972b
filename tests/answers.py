"""Compare answers that may differ by rounding, as those from different batches do."""

import pytest


def nearly(answer):
    """Return a value that equals `answer`, with each of its numbers off by up to 0.001."""
    if isinstance(answer, dict):
        return {key: nearly(value) for key, value in answer.items()}
    if isinstance(answer, list):
        return [nearly(value) for value in answer]
    return pytest.approx(answer, abs=1e-3) if isinstance(answer, float) else answer
