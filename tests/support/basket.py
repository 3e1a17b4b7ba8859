"""A toy whose `average` divides by one too many."""

BUG = "def average(prices):\n    return sum(prices) / (len(prices) + 1)\n"
FIX = "def average(prices):\n    return sum(prices) / len(prices)\n"
HEAD = "from basket import average\n"
AVERAGE = "\n\ndef test_average():\n    assert average([120, 360]) == 240\n"
ZERO = "\n\ndef test_zero():\n    assert average([0]) == 0\n"
RED = {"basket.py": BUG, "test_basket.py": HEAD + AVERAGE + ZERO}
"""A test shows the bug."""
GREEN = {"basket.py": BUG, "test_basket.py": HEAD + ZERO}
"""No test does."""
