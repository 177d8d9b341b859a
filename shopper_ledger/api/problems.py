"""Every error as one JSON shape, which never repeats what was sent."""

from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import Field, ValidationError
from redis.exceptions import RedisError
from starlette.exceptions import HTTPException

from ledger.core.corrections import SetRefused
from ledger.store.servers import UnfitRedis
from schemas.base import Shape
from schemas.events import MAX_EVENT_BYTES
from streams.kafka.cluster import KafkaUnavailable
from streams.telemetry.logs import logger

log = logger(__name__)

_CODES = {400: "bad_request", 404: "no_route", 405: "wrong_method"}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}


class Problem(Shape):
    """Why a request failed."""

    error: str = Field(description="A stable code, such as no_profile or redis_unavailable.")
    detail: str = Field(description="For a person: what is wrong, and what to do.")


class Refusal(Exception):
    """Ends a request with a `Problem`."""

    def __init__(self, status: int, error: str, detail: str) -> None:
        self.error, self.detail = error, detail
        self.response = JSONResponse({"error": error, "detail": detail}, status, _HEADERS.get(status))


FAILURES = Refusal, RedisError, ValidationError, UnfitRedis, KafkaUnavailable, SetRefused
"""What a route or a tool may raise that is no bug."""


def too_large() -> Refusal:
    return Refusal(413, "too_large", f"A body may have {MAX_EVENT_BYTES:,} bytes at most.")


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """A route's `responses`."""
    return {status: {"model": Problem, "description": HTTPStatus(status).phrase} for status in statuses}


def answer_failures(app: FastAPI) -> None:
    for kind in (RequestValidationError, HTTPException, *FAILURES):
        app.add_exception_handler(kind, _answer)


async def _answer(_request: Request, error: Exception) -> JSONResponse:
    response = refusal_for(error).response
    if isinstance(error, HTTPException):
        response.headers.update(error.headers or {})
    return response


def refusal_for(error: Exception) -> Refusal:
    match error:
        case Refusal():
            return error
        case SetRefused():
            return Refusal({"invalid": 422, "not_stored": 409}.get(error.cause, 503), error.cause, str(error))
        case RequestValidationError():
            return Refusal(422, "invalid", _reason(error))
        case HTTPException(status_code=413):
            return too_large()
        case HTTPException():
            return Refusal(error.status_code, _CODES.get(error.status_code, "refused"), error.detail)
        case RedisError():
            # Only the type: a Redis error can quote a key, and with it a shopper's id.
            log.warning("redis failed", error=type(error).__name__)
            return Refusal(503, "redis_unavailable", "Redis failed, so the answer is unknown. Try again.")
        case UnfitRedis():
            log.error("redis belongs to another deployment", advice=str(error))
            return Refusal(503, "redis_unavailable", "This server's Redis and Kafka do not belong together.")
        case ValidationError():
            log.error("stored record unreadable", exc_info=error)
            return Refusal(
                500,
                "unreadable_ledger",
                "This shopper's records are damaged, or of a newer version. Upgrade, or restore Redis.",
            )
    log.warning("kafka failed", error=type(error.__cause__).__name__)
    return Refusal(503, "kafka_unavailable", "Kafka did not confirm it. Send it again.")


def _reason(error: RequestValidationError) -> str:
    first = error.errors()[0]
    if isinstance(error.body, bytes):
        return "body: send JSON, with Content-Type: application/json"
    if first["type"].startswith("union_tag"):
        return "type: must be hide, forget, consent, erase, pause, resume or set"
    field = ".".join(part for part in first["loc"][1:] if isinstance(part, str)) or first["loc"][0]
    return f"{field}: {first['msg'].removeprefix('Value error, ')}"
