"""Sorts a provider's failure by what to do about it: wait, shrink, adjust, call again, or change a setting."""

import re
from dataclasses import replace

from signoff_agent.config.providers import api_of, host_of
from signoff_agent.journal.messages import Message, Reply
from signoff_agent.journal.profile import Profile
from signoff_agent.models.adjustments import adjustments
from signoff_agent.models.complaint import Complaint
from signoff_agent.models.protocol import (
    BadReply,
    ContextOverflow,
    Misfit,
    ModelError,
    Prompt,
    RateLimited,
    Unavailable,
)
from signoff_agent.models.route import proxy_for, through
from signoff_agent.models.text import has_call_markup

_BAD_CALL = (
    r"tool_use_failed|output_parse_failed|malformed.function.call|unexpected.tool.call|function_call_filter"
    r"|(error parsing|failed to parse) tool.call|tool call validation failed"
)
_FILTERED = r"content.?(filter|policy|management)|prohibited.content|invalid_prompt|^(safety|recitation|refusal)"
_NO_CREDIT = r"insufficient.(quota|balance|credit)|credit balance|billing_hard_limit|spend(ing)? limit|limit: 0\b"
_RATE_LIMIT = r"rate.?limit|too.many.requests|resource.exhausted"
_OVERFLOW = (
    r"context[_ ](length|size|window|limit)|prompt .{0,30}too long|input is too long|too many tokens|model token limit"
    r"|(input|prompt) token count.*exceeds|maximum (allowed )?(model|prompt|input) length|max_model_len"
    r"|tokens exceed the configured limit|range of input length|reduce the length of|token limit exceeded"
)
_CONTEXT_LIMIT = re.compile(
    r"(?:(?:context|model|prompt|maximum input)[_ ](?:length|size|window)(?: is| of| only)*|allowed input length of"
    r"|n_ctx|max_model_len|max_total_tokens|tokens allowed|limit of|token limit|>|should be \[1,)"
    r"[ :=(]*(\d{3,})|(\d{3,}) maximum context"
)
_OUTPUT_CAP = r"max_?(completion_|output_?|new_)?tokens.*(too large|at most|less than|range|exceed|> ?\d|<=|maximum)"
_FEWEST_REPLY_TOKENS = 256
_OTHER_MODEL = "Resume with another --model."
_TEXT_PROTOCOL = "Resume with --protocol text, or with another --model."


def fault_of(complaint: Complaint, profile: Profile, reply_tokens: int | None) -> ModelError:
    """`reply_tokens` is the limit that the request put on the reply."""
    verb = f"answered {complaint.status}" if complaint.status else "reported an error"
    cause = f"{profile.base_url} {verb} ({complaint.gist})"
    return (
        _on_the_way(complaint, profile)
        or _of_the_account(complaint, profile, cause, reply_tokens)
        or _of_the_size(complaint, profile, cause, reply_tokens)
        or _of_the_request(complaint, profile, cause)
        or _by_status(complaint, profile, cause)
    )


def fault_in(reply: Reply, ending: str, prompt: Prompt) -> BadReply | None:
    """`ending` is the server's reason for ending the reply. None of these may pass for a claim to be done."""
    message, ending = reply.message, ending.lower()

    def bad(fault: str, remedy: str) -> BadReply:
        return BadReply(replace(reply, message=replace(message, calls=(), opaque={}), fault=fault), remedy)

    if re.search(_FILTERED, ending):
        return bad(f"the provider's content filter stopped the reply ({ending})", _OTHER_MODEL)
    if message.calls:
        return None
    if re.search(_BAD_CALL, ending):
        return bad(f"the provider could not read the tool call ({ending})", _TEXT_PROTOCOL)
    if not message.text.strip():
        if reply.cut_short:
            remedy = "Raise max_output_tokens or the cost limit, or lower --reasoning-effort."
            return bad("the reply was cut off at the output limit while still reasoning", remedy)
        return bad("the reply was empty", _OTHER_MODEL)
    if not reply.cut_short and "<think>" in message.text and not message.without_thinking.strip():
        return bad("the reply held nothing but reasoning", _OTHER_MODEL)
    if not reply.cut_short and has_call_markup(message.without_thinking, prompt.tools):
        remedy = "Start the server with this model's tool-call parser, or resume with --protocol text."
        return bad("a tool call came as text that the server did not parse", remedy)
    return None


def _on_the_way(complaint: Complaint, profile: Profile) -> ModelError | None:
    address, proxy = profile.base_url, proxy_for(profile)
    around = f"Correct that setting, or add {host_of(profile)} to NO_PROXY."
    if proxy and (complaint.status == 407 or re.search("ProxyError", complaint.exceptions)):
        return ModelError(f"Cannot reach {address}: {proxy} refused ({complaint.gist}). {around}")
    if complaint.is_from_server:
        return None
    if complaint.says("certificate_verify_failed"):
        return ModelError(
            f"The certificate of {address} is not trusted. Set SSL_CERT_FILE to your company's authority."
        )
    if re.search("ConnectError|ConnectTimeout", complaint.exceptions):
        if proxy:
            return Unavailable(f"Cannot reach {address} through {proxy}", around)
        return Unavailable(f"Cannot reach {address}", "Start the server, or correct --base-url or OPENAI_BASE_URL.")
    if "Timeout" in complaint.exceptions:
        silence = f"{address}{through(profile)} was silent for {profile.timeout_seconds:g} s"
        return Unavailable(silence, "Check the server, or raise timeout_seconds in the model's profile.")
    return None


def _of_the_account(complaint: Complaint, profile: Profile, cause: str, reply_tokens: int | None) -> ModelError | None:
    sizes = re.search(r"limit:? (\d+), (?:used:? \d+, )?requested:? (\d+)", complaint.words)
    if sizes and int(sizes[2]) > int(sizes[1]) > 0:  # no wait would let it through
        return ContextOverflow(cause, int(sizes[1]), reply_tokens)
    if complaint.says("request too large"):
        return ContextOverflow(cause, None, reply_tokens)
    if complaint.status == 402 or complaint.says(_NO_CREDIT):
        return ModelError(f"{cause}. Add credit to the account, then resume.")
    if complaint.status == 429 or (complaint.status != 413 and complaint.says(_RATE_LIMIT)):
        if not complaint.says("per.?day"):
            return RateLimited(cause, "That is a rate limit. Resume in a while.", complaint.retry_after)
        remedy = "The daily quota is used up. Resume when it is renewed, or with another --model."
        wait = complaint.retry_after
        return ModelError(f"{cause}. {remedy}") if wait is None else RateLimited(cause, remedy, wait)
    if complaint.status == 401 or complaint.says(r"api[ _-]key.{0,20}(valid|expired)|(invalid|incorrect).{0,3}api.key"):
        return ModelError(f"{cause}. Check the key in {profile.api_key_env or 'the profile (api_key_env)'}.")
    return None


def _of_the_size(complaint: Complaint, profile: Profile, cause: str, reply_tokens: int | None) -> ModelError | None:
    overflows = complaint.status == 413 or complaint.says(_OVERFLOW)
    if overflows and (limit := _CONTEXT_LIMIT.search(complaint.words)):
        return ContextOverflow(cause, int(limit[1] or limit[2]), reply_tokens)
    if reply_tokens and reply_tokens // 2 >= _FEWEST_REPLY_TOKENS and complaint.says(_OUTPUT_CAP):
        named = (int(number) for number in re.findall(r"(?<![\w-])\d{4,9}(?![\w-])", complaint.words))
        most = max((number for number in named if number < reply_tokens), default=reply_tokens // 2)
        return Misfit(f"its replies hold at most {most} tokens", replace(profile, max_output_tokens=most))
    return ContextOverflow(cause, None, reply_tokens) if overflows else None


def _of_the_request(complaint: Complaint, profile: Profile, cause: str) -> ModelError | None:
    if complaint.says(_BAD_CALL):
        fault = f"the provider could not read the tool call ({complaint.gist})"
        return BadReply(Reply(Message("assistant", ""), fault=fault), _TEXT_PROTOCOL)
    if api_of(profile) == "chat" and complaint.says("v1/responses|responses api"):
        if profile.api == "auto":
            return Misfit("it needs the Responses API", replace(profile, api="responses"))
        return ModelError(f'{cause}. Set api = "responses" in the profile.')
    if complaint.says(r"\b(reasoning_)?effort\b") and complaint.says(r"value|one of|level|input should be"):
        return ModelError(f"{cause}. Resume with another --reasoning-effort.")
    return next((Misfit(why, new) for why, new in adjustments(complaint, profile) if new != profile), None)


def _by_status(complaint: Complaint, profile: Profile, cause: str) -> ModelError:
    status = complaint.status
    if complaint.says(_FILTERED):
        return ModelError(f"{cause}. That is the provider's content filter. {_OTHER_MODEL}")
    if status == 403:
        key = profile.api_key_env or "the profile (api_key_env)"
        return ModelError(f"{cause}{through(profile)}. Check the key in {key}, and that it may use {profile.model}.")
    if status == 404:
        name = f"Check the model's name, {profile.model}"
        return ModelError(f"{cause}. {name}, and that the base URL ends as it should (/v1).")
    if 400 <= status < 498 and status not in (408, 409):
        return ModelError(f"{cause}. Check the model's profile.")
    if complaint.is_from_server or complaint.says("server_error|overloaded"):
        return Unavailable(cause + through(profile), "Resume when it has recovered.", complaint.retry_after)
    unusable = f"{profile.base_url}{through(profile)} gave no usable reply ({complaint.gist})"
    if "APIConnectionError" in complaint.exceptions:
        return Unavailable(unusable, "The connection broke. Resume to try again.")
    return Unavailable(unusable, "Check that it is the address of the model's API.")
