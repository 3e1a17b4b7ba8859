"""Property tests are seeded: the same examples every time, and nothing stored between runs."""

from hypothesis import HealthCheck, settings

seeded = settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))
