"""The size limit of each input. Each is far above real use."""

from dataclasses import dataclass
from pathlib import Path
from typing import IO

from signoff_checks.errors import UsageError

MB = 2**20


@dataclass(frozen=True)
class Limit:
    most: int
    """Bytes."""
    remedy: str

    def objection(self, what: object, size: int) -> str:
        """Empty if `size` is within the limit."""
        amount = f"{self.most // MB} MB" if self.most >= MB else f"{self.most // 1000} kB"
        return f"{what} is over the limit of {amount}. {self.remedy}" if size > self.most else ""

    def enforce(self, what: object, size: int) -> None:
        if objection := self.objection(what, size):
            raise UsageError(objection)

    def take(self, stream: IO[bytes], what: object) -> bytes:
        content = bytearray()
        while piece := stream.read(MB):
            content += piece
            self.enforce(what, len(content))
        return bytes(content)

    def read(self, file: Path) -> bytes:
        """A file that the user named. It may be a pipe, which has no size to ask for."""
        try:
            with file.open("rb") as stream:
                return self.take(stream, file)
        except OSError as error:
            raise UsageError(f"Cannot read {file}: {error.strerror}. Check the path.") from None


TASK = Limit(200_000, "Shorten it; a CI log goes to --from-log.")
CI_LOG = Limit(256 * MB, "Give only the failed job's log, or its end.")
SETTINGS = Limit(200_000, "Check that it is the right file.")
"""A contract or a config file."""
BENCH_TASKS = Limit(512 * MB, "Split it.")
EDITED = Limit(20 * MB, "Check that it is the right file.")
WHOLE_FILE = Limit(10 * MB, "It can be searched, but not read or written whole.")
"""For a file that the model reads or writes."""
REPLY = Limit(2 * MB, "Set `max_output_tokens` in the model's profile.")
OUTPUT = Limit(512 * MB, "Make it print less.")
"""For the output of one check or command."""
REPORT = Limit(64 * MB, "Split the check, or have it report less.")


# The code that enforces each of these has its own error message.
YAML_VALUES = 200_000
"""The most values in one YAML file, with its aliases expanded."""
LOGGED_FAILURES = 5000
MOST_CANDIDATES = 8
EXPORT_BYTES = 256 * MB
EXPORT_UNPACKED_BYTES = 1024 * MB
EXPORT_MEMBER_BYTES = 128 * MB
EXPORT_MEMBERS = 100_000

# A file that is larger is left out, and the work goes on.
UNTRACKED_BYTES = 20 * MB
"""For an untracked file in a snapshot."""
ARTIFACT_BYTES = 100 * MB

# A comparison of two patches leaves out what is beyond these.
COMPARISON_SECONDS = 60
COMPARED_FUNCTIONS = 20
COMPARED_INPUTS, INPUTS_OF_A_FUNCTION = 3000, 1000
CALL_SECONDS = 2
"""A call that takes longer hangs."""
