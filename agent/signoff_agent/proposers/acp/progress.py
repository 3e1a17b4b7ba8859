"""Turns what an agent reports during a turn into events, and into a log that the person can watch."""

from collections.abc import Iterator

from acp import schema
from pydantic import ValidationError

from signoff_agent.journal import events as e
from signoff_agent.journal.messages import Usage
from signoff_agent.journal.parts.plan import Plan
from signoff_agent.plans import MOST_STEPS
from signoff_agent.proposers.private_copy import Launch
from signoff_checks.execution.process import MaskedLog

_LONGEST_WORDS, _LONGEST_OUTPUT, _LONGEST_TITLE = 100_000, 4000, 300
_ONLY_LOOKS = ("read", "search", "think")
_FIELDS = schema.ToolCallUpdate.model_fields


class Progress:
    def __init__(self, launch: Launch, log: MaskedLog, cost_so_far: float) -> None:
        """`cost_so_far` is that of the conversation's earlier turns."""
        self._launch, self._log, self._cost = launch, log, cost_so_far
        self._words, self._knows_cost = "", False
        self._calls: dict[str, schema.ToolCallUpdate] = {}
        self._told: set[str] = set()
        self._running: set[str] = set()
        self.last_words = ""
        self.may_have_written = False

    @property
    def is_busy(self) -> bool:
        """One of its tools is running."""
        return bool(self._running)

    def take(self, update: object, plan: Plan) -> Iterator[e.Body]:
        match update:
            case schema.AgentMessageChunk(content=schema.TextContentBlock(text=text)):
                self._words = (self._words + text)[-_LONGEST_WORDS:]
                self._write(text)
            case schema.AgentThoughtChunk(content=schema.TextContentBlock(text=text)):
                self._write(text)
            case schema.ToolCallStart() | schema.ToolCallProgress():
                yield from self._tool_call(self.known(update), plan)
            case schema.AgentPlanUpdate(entries=entries):
                yield from self._plan([(entry.content, entry.status) for entry in entries], plan)
            case schema.UsageUpdate(cost=schema.Cost(amount=total, currency="USD")) if total > 0:
                spent = total - self._cost if total >= self._cost else total  # some count from each start
                self._cost, self._knows_cost = total, True
                yield e.AgentSpent(Usage(cost_usd=spent))

    def known(
        self, update: schema.ToolCallStart | schema.ToolCallProgress | schema.ToolCallUpdate
    ) -> schema.ToolCallUpdate:
        """The call with all that has been said of it. An update holds only what is new."""
        news = {name: value for name in _FIELDS if (value := getattr(update, name))}
        before = self._calls.get(update.tool_call_id, schema.ToolCallUpdate(tool_call_id=update.tool_call_id))
        self._calls[update.tool_call_id] = before.model_copy(update=news)
        return self._calls[update.tool_call_id]

    def turn_down(self, call: schema.ToolCallUpdate) -> None:
        """It will not run, whether or not the agent reports that."""
        self._running.discard(call.tool_call_id)

    def announce(self, call: schema.ToolCallUpdate) -> Iterator[e.Body]:
        yield from self.words()
        if call.tool_call_id not in self._told:
            self._told.add(call.tool_call_id)
            what = self._shown(" ".join(described(call).split()))[:_LONGEST_TITLE]
            self._write(f"\n→ {what}\n")
            yield e.AgentCalled(what)

    def words(self) -> Iterator[e.AgentSaid]:
        """What it has said since its last call."""
        if said := self._shown(self._words.strip()):
            self.last_words = said
            yield e.AgentSaid(said)
        self._words = ""

    def usage(self, result: object) -> Usage:
        """What is left to count, from the result of its turn."""
        cost = 0 if self._knows_cost else None
        try:
            used = schema.Usage.model_validate(result.get("usage") if isinstance(result, dict) else None)
        except ValidationError:
            return Usage(cost_usd=cost)
        output = used.output_tokens or 0  # agents differ on whether the input includes what was cached
        return Usage(max(0, used.total_tokens - output), output, used.cached_read_tokens or 0, cost)

    def _tool_call(self, call: schema.ToolCallUpdate, plan: Plan) -> Iterator[e.Body]:
        is_over = call.status in ("completed", "failed")
        if is_over or call.raw_input or call.locations or call.status == "in_progress":  # at first it is only a name
            yield from self.announce(call)
        if isinstance(call.raw_input, dict) and isinstance(todos := call.raw_input.get("todos"), list):
            items = (todo for todo in todos if isinstance(todo, dict) and todo.get("content"))
            yield from self._plan([(str(todo["content"]), str(todo.get("status"))) for todo in items], plan)
        (self._running.discard if is_over else self._running.add)(call.tool_call_id)
        if is_over:
            self.may_have_written |= call.kind not in _ONLY_LOOKS
            if call.kind == "execute" or call.status == "failed":
                self._write(_output(call)[-_LONGEST_OUTPUT:])

    def _plan(self, entries: list[tuple[str, str]], plan: Plan) -> Iterator[e.Body]:
        entries = entries[:MOST_STEPS]
        steps = tuple(e.Step(self._shown(title)[:_LONGEST_TITLE]) for title, _ in entries)
        done = next((n for n, (_, status) in enumerate(entries) if status != "completed"), len(entries))
        is_new = steps != plan.steps or done < plan.claimed
        if steps and is_new:
            yield e.PlanSet(steps)
        yield from (e.StepClaimed() for _ in range(0 if is_new else plan.claimed, done))

    def _shown(self, text: str) -> str:
        root = f"{self._launch.root}/"
        return self._launch.mask.text(text).replace(root, "").replace(root[1:], "")

    def _write(self, text: str) -> None:
        self._log.write(text.encode(errors="replace"))


def described(call: schema.ToolCallUpdate) -> str:
    """Its title, with what it acts on unless the title says so."""
    given = call.raw_input if isinstance(call.raw_input, dict) else {}
    subjects = paths_in(call) if call.kind != "execute" else []
    subjects = subjects or [given[key] for key in ("command", "url", "pattern") if isinstance(given.get(key), str)]
    title, names = (call.title or "").strip(), {subject.rpartition("/")[2]: subject for subject in subjects[:3]}
    if not title or (call.kind != "execute" and any(name in title.split()[0] for name in names)):  # it has no verb
        title = f"{call.kind or 'tool'} {title}"
    return " ".join([title, *(subject for name, subject in names.items() if name not in title)])


def diffs_in(call: schema.ToolCallUpdate) -> list[schema.FileEditToolCallContent]:
    return [item for item in call.content or () if isinstance(item, schema.FileEditToolCallContent)]


def paths_in(call: schema.ToolCallUpdate) -> list[str]:
    return list(dict.fromkeys(item.path for items in (call.locations or (), diffs_in(call)) for item in items))


def _output(call: schema.ToolCallUpdate) -> str:
    blocks = (item.content for item in call.content or () if isinstance(item, schema.ContentToolCallContent))
    return "".join(f"{block.text.rstrip()}\n" for block in blocks if isinstance(block, schema.TextContentBlock))
