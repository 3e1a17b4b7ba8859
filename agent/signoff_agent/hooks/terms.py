"""What the stop hook's flags ask of an agent's work."""

from typing import NamedTuple


class Terms(NamedTuple):
    targets: tuple[str, ...] = ()
    requires_proof: bool = False
    checks: tuple[tuple[str, str], ...] = ()

    @property
    def asks_for_work(self) -> bool:
        """Then doing nothing may not be enough."""
        return bool(self.targets or self.requires_proof)

    @property
    def flags(self) -> list[str]:
        targets = (f"--target={target}" for target in self.targets)
        checks = (f"--check={name}={command}" for name, command in self.checks)
        return [*targets, *["--require-proof"] * self.requires_proof, *checks]
