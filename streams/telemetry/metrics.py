"""Every metric of the worker and of the API. No label ever holds an id or a shopper's words."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeVar, get_args

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from language.vocabulary import BUILT_IN
from ledger.core.admission import Outcome
from schemas.reading import Topic
from schemas.verified import Rule

REGISTRY = CollectorRegistry()
ProcessCollector(registry=REGISTRY)
API_REGISTRY = CollectorRegistry()
"""Apart, as a worker's gauges at 0 would raise its alerts."""


@dataclass(frozen=True)
class Definition:
    """One row of the reference. `values` is empty where a label's values depend on the deployment."""

    name: str
    kind: Literal["counter", "gauge", "histogram"]
    help: str
    labels: tuple[str, ...]
    values: tuple[str, ...]


DEFINITIONS: list[Definition] = []

_Metric = TypeVar("_Metric", Counter, Gauge, Histogram)
_KINDS: dict[type, Literal["counter", "gauge", "histogram"]] = {
    Counter: "counter",
    Gauge: "gauge",
    Histogram: "histogram",
}


def _declare(
    kind: type[_Metric], name: str, help: str, *labels: str, values: Sequence[str] = (), **options: Any
) -> _Metric:
    name = f"shopper_ledger_{name}"
    DEFINITIONS.append(Definition(name, _KINDS[kind], help, labels, tuple(values)))
    options.setdefault("registry", REGISTRY)
    metric = kind(name, help, labels, **options)
    # A series that starts at zero lets rate() see its first event, and lets an alert see that there is none.
    for value in values:
        metric.labels(value)
    return metric


_OUTCOMES = dict.fromkeys(outcome for part in get_args(Outcome) for outcome in get_args(part))

EVENTS = _declare(
    Counter,
    "events_total",
    "Records of the input topic, by what became of them. A redelivered record counts again.",
    "outcome",
    values=(*_OUTCOMES, "command", "filtered", "tombstone", "dead_letter"),
)
CONSUMER_LAG = _declare(
    Gauge,
    "consumer_lag",
    "Records not yet handled, in the partitions that this worker owns. Sum over workers.",
    "topic",
    "partition",
)
UNREAD = _declare(
    Gauge,
    "unread_sessions",
    "Sessions that wait for the model. Every worker reports the same: take the max.",
)
PARKED = _declare(
    Gauge,
    "parked_sessions",
    "Sessions set aside after three failures. Take the max.",
)
OLDEST_UNREAD = _declare(
    Gauge,
    "oldest_unread_age_seconds",
    "How long the oldest unread session has waited. It grows while the model is down, "
    "though input lag stays at zero. Take the max.",
)
OVERDUE_EXPIRY = _declare(
    Gauge, "overdue_expiry_seconds", "How late the sweep is with its oldest expiry. Take the max."
)
UNREADABLE = _declare(
    Gauge,
    "unreadable_shoppers",
    "Shoppers whom the sweep has put off, as their records are damaged or of a later format. Take the max.",
)
OVERDUE_PURGE = _declare(
    Gauge, "overdue_purge_seconds", "How late the rewrite of Redis's append-only files is. Take the max."
)
CHANGES = _declare(
    Counter,
    "changes_total",
    "Records for `ledger.changes`. One is `abandoned` after 7 days in which it could not be sent.",
    "outcome",
    values=("sent", "abandoned"),
)
OLDEST_CHANGE = _declare(
    Gauge,
    "oldest_change_age_seconds",
    "How long the oldest change of a profile has waited for `ledger.changes`. Take the max.",
)
MESSAGE_TO_LEDGER = _declare(
    Histogram,
    "message_to_ledger_seconds",
    "From a new message's arrival to the commit of its reading.",
    buckets=(1, 2.5, 5, 7.5, 10, 15, 30, 60, 120, 300, 900, 3600, 21600, 86400),
)
SESSIONS = _declare(
    Counter,
    "sessions_total",
    "Sessions given to the reader, by result. `failed` is the session's own fault, `deferred` an outage.",
    "outcome",
    values=("read", "failed", "deferred"),
)
MODEL_LATENCY = _declare(
    Histogram,
    "model_latency_seconds",
    "Time to read and verify one batch.",
    buckets=(0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300),
)
MODEL_BATCH = _declare(
    Histogram, "model_batch_size", "Sessions in one batch.", buckets=(1, 2, 4, 8, 16, 32, 64)
)
MODEL_TOKENS = _declare(
    Counter, "model_tokens_total", "Tokens that the model processed.", "kind", values=("prompt", "reply")
)
MODEL_ERRORS = _declare(
    Counter,
    "model_errors_total",
    "Batches that the model did not finish.",
    "cause",
    values=("unavailable", "timeout", "crash"),
)
MODEL_UP = _declare(
    Gauge,
    "model_up",
    "1 while the model answers, 0 during an outage. Workers that do not read have no series.",
    "model",
)
GPU_LAYERS = _declare(Gauge, "model_gpu_layers", "Layers that run on this worker's GPU.", "model")
VERIFIER_DROPS = _declare(
    Counter,
    "verifier_drops_total",
    "Values that the verifier dropped or weakened.",
    "rule",
    values=get_args(Rule),
)
FACTS = _declare(
    Counter,
    "facts_total",
    "Verified claims outside the quarantine, candidates included.",
    "key",
    values=(*BUILT_IN.keys, "person"),
)
QUARANTINED = _declare(
    Counter, "quarantined_total", "Sensitive claims kept out of the ledger.", "topic", values=get_args(Topic)
)
COMMANDS = _declare(
    Counter,
    "commands_total",
    "Shoppers' commands applied from the commands topic, which all of them pass through.",
    "type",
    values=("hide", "forget", "consent", "erase", "pause", "resume", "set"),
)
COMMANDS_FAILED = _declare(
    Counter,
    "commands_failed_total",
    "Shoppers' commands that could not be applied. Each is also a dead letter.",
    "cause",
    values=("invalid", "no_shopper", "unreadable", "internal"),
)
DEAD_LETTERS = _declare(
    Counter,
    "dead_letters_total",
    "Dead letters written: for a refused record, or for a parked session.",
    "stage",
    values=("window", "read"),
)
REDIS_ERRORS = _declare(Counter, "redis_errors_total", "Redis calls that failed, and were tried again.")
REDIS_UP = _declare(Gauge, "redis_up", "1 while Redis serves this worker, 0 while its calls fail.")
REDIS_PERSISTENT = _declare(
    Gauge,
    "redis_persistent",
    "1 while every primary has an append-only file, 0 if a restart would lose data.",
)
REDIS_CATCH_UPS = _declare(
    Counter, "redis_catch_ups_total", "Replays from Kafka after a Redis primary restarted or failed over."
)
KAFKA_ERRORS = _declare(Counter, "kafka_errors_total", "Kafka calls that failed, and were tried again.")
REGISTRY_ERRORS = _declare(
    Counter, "registry_errors_total", "Schema registry calls that failed, and were tried again."
)
CORRUPT_BATCH = _declare(
    Gauge,
    "corrupt_batch_offset",
    "The offset of the corrupt batch at which a partition has halted. Absent for any other partition.",
    "topic",
    "partition",
)
REWINDS = _declare(
    Counter,
    "offset_rewinds_total",
    "Partitions found to end before the group's offset, and so read again from their start.",
)
REBALANCES = _declare(
    Counter,
    "rebalances_total",
    "Partition assignments that this worker received.",
    "agent",
    values=("window", "read"),
)

API_REQUESTS = _declare(
    Counter,
    "api_requests_total",
    "Requests that the API answered. The route is `none` for an unknown path, or one refused before routing.",
    "route",
    "status",
    registry=API_REGISTRY,
)
API_LATENCY = _declare(
    Histogram,
    "api_request_seconds",
    "From taking a request up to the start of its answer. A wait in the socket is not seen.",
    "route",
    buckets=(0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10),
    registry=API_REGISTRY,
)
API_SHED = _declare(
    Counter,
    "api_shed_total",
    "Requests refused with 503 `overloaded`.",
    "lane",
    values=("hints", "search", "reads", "commands", "messages"),
    registry=API_REGISTRY,
)
API_READY = _declare(
    Gauge,
    "api_ready",
    "1 while this service, redis or kafka, would take a shopper's command from the API.",
    "service",
    multiprocess_mode="min",
    registry=API_REGISTRY,
)
HINTS_ASKED = _declare(
    Counter,
    "hints_asked_total",
    "Searches that asked for hints, over HTTP or MCP, by the shopper's arm.",
    "arm",
    registry=API_REGISTRY,
)
HINTS_GIVEN = _declare(
    Counter, "hints_given_total", "Hints given. One search can get several.", "key", registry=API_REGISTRY
)
HINTS_WITHHELD = _declare(
    Counter,
    "hints_withheld_total",
    "Searches whose answer has this reason in `withheld`.",
    "reason",
    registry=API_REGISTRY,
)
MCP_CALLS = _declare(
    Counter,
    "mcp_calls_total",
    "Calls of MCP tools over HTTP. The outcome is `ok` or an error's code; the status is 200 either way.",
    "tool",
    "outcome",
    registry=API_REGISTRY,
)


def reference() -> str:
    """The metrics as a Markdown table, for the docs."""
    rows = ["| Metric | Type | Labels | Meaning |", "|---|---|---|---|"]
    for metric in DEFINITIONS:
        labels = ", ".join(f"`{label}`" for label in metric.labels)
        values = f": {', '.join(metric.values)}" if metric.values else ""
        rows.append(f"| `{metric.name}` | {metric.kind} | {labels}{values} | {metric.help} |")
    return "\n".join(rows)
