"""Tests a model from a process of its own, because the client library is too heavy for the screen's."""

import asyncio
import json
import sys
from dataclasses import dataclass

import msgspec

from signoff_agent.onboarding.draft import Draft
from signoff_checks.execution.logs import last_line


@dataclass(frozen=True)
class Outcome:
    works: bool
    words: str


async def try_connection(draft: Draft, *, calls_model: bool) -> Outcome:
    pipe = asyncio.subprocess.PIPE
    command = [sys.executable, "-P", "-m", "signoff_agent.onboarding.probe", "call" if calls_model else "knock"]
    probe = await asyncio.create_subprocess_exec(*command, stdin=pipe, stdout=pipe, stderr=pipe)
    try:
        said, complaint = await probe.communicate(msgspec.json.encode(draft))  # a key is never an argument
    finally:
        if probe.returncode is None:
            probe.kill()
            await probe.wait()
    if probe.returncode:
        last = last_line(complaint.decode(errors="replace"))
        return Outcome(False, f"The test could not be made ({last}). Check the address.")
    return Outcome(**json.loads(said))
