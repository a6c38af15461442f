"""The optional model judge: a bounded question to the operator's OpenAI-compatible chat endpoint."""

import asyncio
import ssl
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from ipaddress import ip_address
from typing import Annotated

import httpx
import msgspec
import structlog
from msgspec import Meta, Struct
from msgspec.structs import replace

from passdown.client.retries import backoff
from passdown.server.runtime.node import Node, NodeService
from passdown.server.settings import Settings
from passdown_domain.errors import PassdownError
from passdown_domain.limits import limit
from passdown_domain.rubric import model
from passdown_domain.rubric.document import Rule, TopicDocument
from passdown_domain.rubric.judge import Draft, combine
from passdown_domain.rubric.model import Unusable
from passdown_domain.rubric.verdict import Finding, Verdict

SECONDS_DEFAULT = limit("model_judge_default_seconds", 15)
# Clients wait 30 seconds for an answer, and the default judge's must still reach them.
SECONDS_MAX = limit("model_judge_max_seconds", 25)
ANSWER_MAX = limit("model_judge_answer_bytes", 2**18)
CALLS_MAX = limit("model_judge_concurrent_calls", 4)
_NAME_MAX = limit("model_judge_name_characters", 200)
_TOKENS_A_RULE = 300
_REAL_KEY_CHARACTERS = 16  # Local servers are often given a word such as "none", which an answer may well hold.
_OPTIONS = frozenset({"temperature", "max_tokens", "response_format"})
_SCHEMA_ALONE = frozenset({"response_format"})
_REFUSED = (400, 422)
_TRIES = 3
_PAUSE_SECONDS = 0.5
_PATH = "/chat/completions"

log = structlog.get_logger()


class BadJudgeSetting(PassdownError):
    """A setting of the model judge cannot be used. The message names it, and repeats no value."""


class _Part(Struct):
    text: str = ""


class _Message(Struct):
    """Some APIs give a reasoning model's answer as parts, of which those that it thought have no `text`."""

    content: str | list[_Part] | None = None

    @property
    def text(self) -> str:
        return "".join(part.text for part in self.content) if isinstance(self.content, list) else self.content or ""


class _Choice(Struct):
    message: _Message
    finish_reason: str | None = None


class _Completion(Struct):
    choices: Annotated[list[_Choice], Meta(min_length=1)]


@dataclass
class ModelJudge:
    url: httpx.URL = field(repr=False)
    model: str
    key: str | None = field(repr=False)
    seconds: float
    tls: ssl.SSLContext = field(repr=False)
    _turns: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(CALLS_MAX), repr=False)
    _options: frozenset[str] = _OPTIONS

    async def ask(self, rules: Sequence[Rule], draft: Draft) -> list[Finding]:
        """The time limit covers the wait for a turn too, so a slow model builds no queue."""
        deadline = asyncio.get_running_loop().time() + self.seconds
        try:
            async with asyncio.timeout_at(deadline), self._turns, self._client() as http:
                answer = await self._answer(http, rules, draft, deadline)
        except TimeoutError:
            raise Unusable(f"it did not answer within {self.seconds:g} seconds") from None
        except httpx.HTTPError as error:
            raise Unusable(f"the connection to it failed ({type(error).__name__})") from None
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            raise Unusable("its answer is not a chat completion") from None
        if self.key and len(self.key) >= _REAL_KEY_CHARACTERS and self.key in answer:
            raise Unusable("its answer repeats the key")
        return model.findings(rules, answer)

    def _client(self) -> httpx.AsyncClient:
        # A compressed answer could not be held to its size limit.
        headers = {"Accept-Encoding": "identity"} | ({"Authorization": f"Bearer {self.key}"} if self.key else {})
        return httpx.AsyncClient(headers=headers, verify=self.tls, trust_env=not _is_local(self.url.host), timeout=None)

    async def _answer(self, http: httpx.AsyncClient, rules: Sequence[Rule], draft: Draft, deadline: float) -> str:
        """Ask again with fewer options while one may be in the way. The schema is the last to go."""
        plain = {"model": self.model, "messages": model.messages(rules, draft)}
        schema = {"name": "findings", "schema": model.answer_schema(rules)}
        values = {
            "temperature": 0,
            "max_tokens": _TOKENS_A_RULE * len(rules),
            "response_format": {"type": "json_schema", "json_schema": schema},
        }
        options = self._options
        while True:
            status, raw = await self._post(http, plain | {name: values[name] for name in options}, deadline)
            if status in _REFUSED and options:
                options = _SCHEMA_ALONE if options > _SCHEMA_ALONE else frozenset()
                continue
            if raw is None:
                raise Unusable(f"it answered with HTTP status {status}")
            choice = msgspec.json.decode(raw, type=_Completion).choices[0]
            if choice.finish_reason != "length":
                # The next call starts from these. The schema is always tried, since a 400 may have been the draft's.
                self._options = options or self._options
                return choice.message.text
            if "max_tokens" not in options:
                raise Unusable("it ran out of tokens before it had answered")
            options -= {"max_tokens"}  # A reasoning model's thinking counts against it.

    async def _post(self, http: httpx.AsyncClient, request: object, deadline: float) -> tuple[int, bytes | None]:
        """The status, and the body of a success. A 429 is waited out, if the time limit leaves room."""
        for failures in range(_TRIES):
            async with http.stream("POST", self.url, json=request) as response:
                if response.is_success:
                    return response.status_code, await _bounded(response)
            asked = response.headers.get("retry-after", "")
            pause = backoff(failures, float(asked) if asked.replace(".", "", 1).isdecimal() else _PAUSE_SECONDS)
            too_late = failures + 1 == _TRIES or asyncio.get_running_loop().time() + pause >= deadline
            if response.status_code != httpx.codes.TOO_MANY_REQUESTS or too_late:
                break
            await asyncio.sleep(pause)
        return response.status_code, None


class _Configured(NodeService):
    def __init__(self, node: Node) -> None:
        self.judge = configured(node.settings)


def configured(settings: Settings) -> ModelJudge | None:
    """The model judge that the settings describe, if any. Call this at start, to refuse wrong ones. It calls nobody."""
    address, name = settings.judge_url, settings.judge_model
    key, seconds = settings.judge_key, settings.judge_timeout_seconds
    if address is None:
        if name or key or seconds:
            raise BadJudgeSetting(
                "The model judge has settings but no address. Set PASSDOWN_JUDGE_URL, or unset the other "
                "PASSDOWN_JUDGE_ variables."
            )
        return None
    url = _endpoint(address)
    if name is None or len(name) > _NAME_MAX or not name.isprintable():
        raise BadJudgeSetting(f"PASSDOWN_JUDGE_MODEL must name the model, in at most {_NAME_MAX} characters.")
    if key and not (key.isascii() and key.isprintable() and " " not in key):
        raise BadJudgeSetting("PASSDOWN_JUDGE_KEY must be the key alone, in ASCII and without spaces.")
    return ModelJudge(url, name, key, _time_limit(seconds), _tls())


async def second_opinion(node: Node, topic: TopicDocument, draft: Draft, default: Verdict) -> Verdict:
    """The model judge's verdict. If it fails in any way, the default judge's, which then says so."""
    try:
        judge = node.service(_Configured).judge
        if judge is None or not (rules := model.open_rules(topic, draft, default)):
            return default
        findings = await judge.ask(rules, draft)
    except Unusable as failure:
        cause = str(failure)
    except Exception as error:  # A wrong proxy setting, say. No fault of an optional judge may cost a handoff.
        cause = f"it could not be asked ({type(error).__name__})"
    else:
        verdict = combine(topic, default, findings, f"model:{judge.model}")
        return replace(verdict, judge_version=model.QUESTION_VERSION)
    log.warning("model judge failed", cause=cause)
    return replace(default, fallback=f"The default judge decided, because the model judge failed: {cause}.")


async def _bounded(response: httpx.Response) -> bytes:
    received = bytearray()
    async for chunk in response.aiter_raw():
        received += chunk
        if len(received) > ANSWER_MAX:
            raise Unusable(f"its answer has more than {ANSWER_MAX:,} bytes")
    return bytes(received)


def _endpoint(address: str) -> httpx.URL:
    """The address of chat completions, from the API's base or from that address itself."""
    with suppress(httpx.InvalidURL, UnicodeError):
        url = httpx.URL(address)
        if url.userinfo:
            raise BadJudgeSetting("PASSDOWN_JUDGE_URL must hold no user or password. Put a key in PASSDOWN_JUDGE_KEY.")
        if url.scheme in ("http", "https") and url.host and 0 < (url.port or 1) < 2**16:
            return url.copy_with(path=url.path.rstrip("/").removesuffix(_PATH) + _PATH)
    raise BadJudgeSetting("PASSDOWN_JUDGE_URL must be the address of an API, such as https://HOST/v1.")


def _tls() -> ssl.SSLContext:
    try:
        return httpx.create_ssl_context()
    except OSError:
        raise BadJudgeSetting("SSL_CERT_FILE must name a file of PEM certificates, or be unset.") from None


def _time_limit(setting: str | None) -> float:
    with suppress(ValueError):
        if 0 < (seconds := float(setting or SECONDS_DEFAULT)) <= SECONDS_MAX:
            return seconds
    raise BadJudgeSetting(f"PASSDOWN_JUDGE_TIMEOUT_SECONDS must be a number above 0 and at most {SECONDS_MAX}.")


def _is_local(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
