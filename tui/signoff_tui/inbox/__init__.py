"""The parts of the inbox screen."""
