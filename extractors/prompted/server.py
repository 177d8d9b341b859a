"""The reader for a model behind an OpenAI-compatible server: llama-server, Ollama, vLLM."""

import re
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import httpx
from pydantic import BaseModel, Field, ValidationError

from extractors.prompted import prompt
from extractors.reader import ModelUnavailable, Session, Unreadable
from language.vocabulary import BUILT_IN, Vocabulary
from schemas.reading import Reading

_CONCURRENCY = 8
_MAX_REPLY = 4096
# A server answers so for one session (too long for its context, say) as well as for a bad set-up.
_MAYBE_THE_SESSION = (400, 413, 422, 500)
# Ollama ignores `chat_template_kwargs`, and lets Qwen3 spend its whole reply on thinking unless it gets this.
# vLLM up to 0.15 refuses the value, and is then asked without it.
_OLLAMA_SWITCH = {"reasoning_effort": "none"}
_ADVICE = {
    400: "Check --server-model. It must support JSON-schema output and a context of 8,192 tokens.",
    401: "Check --server-key.",
    403: "Check --server-key.",
    404: "Check the URL, which usually ends in /v1, and --server-model.",
}
_WRAPPED = re.compile(r"(?:<think>.*?</think>)?\s*(?:```\w*(?P<fenced>.*)```|(?P<bare>.*))", re.DOTALL)


class _Message(BaseModel):
    content: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: int = 0
    completion_tokens: int = 0


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None


class ServerReader:
    """Connects on first use. Errors never quote the server, which may echo a key or a shopper's words."""

    gpu_layers = 0

    def __init__(
        self,
        url: str,
        *,
        model: str | None = None,
        key: str | None = None,
        timeout: float = 120,
        pauses: Sequence[float] = (0.5, 2),
        vocabulary: Vocabulary = BUILT_IN,
    ) -> None:
        try:
            base = httpx.URL(url)
        except httpx.InvalidURL:
            base = httpx.URL()
        # An "@" further on means that a bare "/" in a password has made part of it the host.
        if not base.host or b"@" in base.raw_path or base.fragment:
            raise ModelUnavailable("The model server's URL is not valid. It looks like http://HOST:PORT/v1.")
        key = (key or "").strip()
        if not (key.isascii() and key.isprintable()):
            raise ModelUnavailable("--server-key holds a character that cannot be sent in a header.")
        path = base.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
        self._url = base.copy_with(userinfo=b"", path=f"{path}/chat/completions")
        self._address = base.netloc.decode()
        self._pauses = pauses
        self._vocabulary = vocabulary
        self._request = {
            **({"model": model} if model else {}),
            "temperature": 0,
            "chat_template_kwargs": {"enable_thinking": False},
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "reading", "schema": prompt.json_schema(vocabulary)},
            },
        }
        self._client = httpx.Client(
            auth=(base.username, base.password) if base.userinfo else None,
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=httpx.Timeout(timeout, connect=min(timeout, 5)),
        )
        self._switch = _OLLAMA_SWITCH
        self._lock = threading.Lock()
        self.name = f"{model or 'server'}@{self._address}-prompt-{prompt.version(vocabulary)}"
        self.tokens = (0, 0)

    def read(self, sessions: Sequence[Session]) -> list[Reading | Unreadable]:
        # When one request raises, `map` cancels those that have not started.
        with ThreadPoolExecutor(_CONCURRENCY) as pool:
            return list(pool.map(self._read_one, sessions))

    def close(self) -> None:
        self._client.close()

    def _read_one(self, session: Session) -> Reading | Unreadable:
        switch = self._switch
        response = self._ask(session, switch)
        status = response.status_code
        if status in _MAYBE_THE_SESSION and self._ask(["lamp"], switch).is_success:
            # Called an outage, this one session would hold up its batch for good.
            return Unreadable(f"the model server answers {status} for this session, and reads others")
        if status in (400, 422) and switch and self._ask(["lamp"], {}).is_success:
            self._switch = {}
            return self._read_one(session)
        if not response.is_success:
            advice = _ADVICE.get(status, "See its log.")
            raise ModelUnavailable(f"The model server at {self._address} answers {status}. {advice}")
        try:
            completion = _Completion.model_validate_json(response.content)
        except ValidationError:
            raise ModelUnavailable(
                f"{self._address} does not answer as an OpenAI-compatible server."
            ) from None
        if usage := completion.usage:
            with self._lock:
                self.tokens = (self.tokens[0] + usage.prompt_tokens, self.tokens[1] + usage.completion_tokens)
        choice = completion.choices[0]
        if choice.finish_reason in ("length", "content_filter"):
            return Unreadable(f"the reply was cut off ({choice.finish_reason})")
        return parse_json(choice.message.content or "")

    def _ask(self, session: Session, switch: dict[str, str]) -> httpx.Response:
        limit = min(256 + 4 * sum(map(len, session)), _MAX_REPLY)
        request = self._request | {
            "messages": prompt.json_chat(session, self._vocabulary),
            "max_tokens": limit,
        }
        pauses = list(self._pauses)
        while True:
            try:
                response = self._client.post(self._url, json=request | switch)
            except httpx.RequestError as error:
                if not pauses:
                    raise ModelUnavailable(
                        f"The model server at {self._address} does not answer ({type(error).__name__}). "
                        "Check that it is running, and the URL."
                    ) from None
            else:
                if not (pauses and (response.is_server_error or response.status_code in (408, 429))):
                    return response
            time.sleep(pauses.pop(0))


def parse_json(reply: str) -> Reading | Unreadable:
    """A whole form, also after a block of thinking or in a code fence."""
    match = _WRAPPED.fullmatch(reply.strip())
    try:
        reading = Reading.model_validate_json(match["fenced"] or match["bare"] or "" if match else "")
    except ValidationError:
        return Unreadable("the reply is empty, cut off or not the form")
    # Every field has a default, so {"error": ...} would pass for "no facts".
    return reading if reading.model_fields_set else Unreadable("the reply is not the form")
