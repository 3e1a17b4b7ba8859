"""Sorts a provider's failure by what to do about it, and says which setting to look at."""

import re
import time
from email.utils import parsedate_to_datetime

import openai

from signoff_agent.journal.profile import Profile
from signoff_agent.models.protocol import ContextOverflow, ModelError, NeedsResponsesApi, ToolsRefused, Unavailable
from signoff_checks.execution.process import MASK

_OVERFLOW = re.compile(
    r"context[_ ](length|size|window)|prompt is too long|too many tokens"
    r"|input token count.*exceeds|maximum model length|tokens exceed the configured limit"
)
_LIMIT = re.compile(
    r"(?:maximum context length is|n_ctx\W+|context size \(|tokens allowed \(?"
    r"|configured limit of|> |model length of)\s*(\d{3,})"
)
_NO_TOOLS = re.compile(
    r"(not support|unsupported|unknown|unrecognized|no endpoints found that support).{0,30}\b(tools?|function.call)"
    r"|\btools?\b.{0,40}(not supported|unsupported|requires --|not allowed|not permitted)"
)


def fault_of(error: BaseException, profile: Profile, key: str) -> ModelError:
    chain = [error]
    while (cause := chain[-1].__cause__ or chain[-1].__context__) and cause not in chain:
        chain.append(cause)
    answer = next((item for item in chain if isinstance(item, openai.APIStatusError)), None)
    told = next((item for item in chain if isinstance(item, openai.APIError) and item.body), None)
    said, address = f"{answer or error} {told.body if told else ''}", profile.base_url
    gist = " ".join((_message(told.body) if told else str(answer or error)).split())
    gist = (gist.replace(key, MASK) if key else gist)[:300]
    if _OVERFLOW.search(said.lower()) and not (answer and answer.status_code == 429):
        limit = _LIMIT.search(said.lower())
        return ContextOverflow(f"{address} says: {gist}", int(limit[1]) if limit else None)
    if "/v1/responses" in said:
        return NeedsResponsesApi(f'{address} says: {gist}. Set api = "responses" in the profile.')
    if _NO_TOOLS.search(said.lower()):
        return ToolsRefused(f"{address} takes no tools ({gist}). Use --protocol text.")
    if answer:
        return _refusal(answer, gist, profile)
    names = " ".join(type(item).__name__ for item in chain)
    if any("CERTIFICATE_VERIFY_FAILED" in str(item) for item in chain):
        return ModelError(
            f"The certificate of {address} is not trusted. Set SSL_CERT_FILE to your company's authority."
        )
    if "Timeout" in names:
        silence = f"{address} was silent for {profile.timeout_seconds:g} s"
        return Unavailable(silence, "Check the server, or raise timeout_seconds in the model's profile.")
    if "ConnectError" in names:
        return Unavailable(f"Cannot reach {address}", "Start the server, or correct --base-url or OPENAI_BASE_URL.")
    return Unavailable(f"{address} gave no usable reply ({gist})", "Check that it is an OpenAI-compatible API.")


def _refusal(answer: openai.APIStatusError, gist: str, profile: Profile) -> ModelError:
    status = answer.status_code
    cause = f"{profile.base_url} answered {status} ({gist})"
    if status in (401, 403) or "api key" in gist.lower():
        return ModelError(f"{cause}. Check the key in {profile.api_key_env or 'the profile (api_key_env)'}.")
    if status == 404:
        return ModelError(
            f"{cause}. Check the model's name, {profile.model}, and that the base URL ends as it should (/v1)."
        )
    if status == 402 or "insufficient_quota" in f"{answer} {answer.body}":
        return ModelError(f"{cause}. Add credit to the account, then resume.")
    if status in (408, 409, 429) or status >= 500:
        return Unavailable(
            cause, "Resume when it has recovered.", _retry_after(answer.response.headers.get("retry-after"))
        )
    return ModelError(f"{cause}. Check the model's profile.")


def _message(body: object) -> str:
    if not isinstance(body, dict):
        return str(body)
    upstream = body["metadata"].get("raw", "") if isinstance(body.get("metadata"), dict) else ""  # from OpenRouter
    return f"{body.get('message', body)} {upstream}"


def _retry_after(header: str | None) -> float | None:
    try:
        given = header or ""
        return max(
            0.0,
            float(given) if given[:1].isdigit() else parsedate_to_datetime(given).timestamp() - time.time(),
        )
    except ValueError:
        return None
