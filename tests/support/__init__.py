"""Real repositories, a real HTTP server and the real command. Only the model's words are scripted."""

from pathlib import Path

ROOT = Path(__file__).parents[2]
SAMPLES = ROOT / "tests/formats"
"""What each released version stored."""
