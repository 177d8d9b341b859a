"""Avro, Protobuf and JSON Schema records, in a schema registry's wire format. It needs the registry extra."""

import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from confluent_kafka.schema_registry import RegisteredSchema, Schema, SchemaRegistryClient
from confluent_kafka.schema_registry.avro import AvroDeserializer
from confluent_kafka.schema_registry.error import SchemaRegistryError
from confluent_kafka.schema_registry.protobuf import ProtobufDeserializer
from confluent_kafka.schema_registry.serde import SchemaId
from google.protobuf.empty_pb2 import Empty
from google.protobuf.json_format import MessageToDict
from google.protobuf.message_factory import GetMessageClass

from schemas.events import MAX_EVENT_BYTES, Command, Message, Refused
from shopper_ledger.feeds.feed import FRAMED, Feed
from shopper_ledger.feeds.files import json_object
from shopper_ledger.feeds.tables import as_json
from streams.agents.retries import RegistryUnavailable

_TIMEOUT_SECONDS = 5
# The registry's own codes for no such subject, version and schema. A bare 404 is a wrong URL.
_NOT_FOUND = (40401, 40402, 40403)


class _Client(SchemaRegistryClient):
    """Tells the registry's faults from a record's, also in the calls that the deserializers make."""

    def get_schema(self, *arguments: Any, **options: Any) -> Schema:
        with _asking():
            return self._whole(super().get_schema(*arguments, **options))

    def get_schema_by_guid(self, *arguments: Any, **options: Any) -> Schema:
        with _asking():
            return self._whole(super().get_schema_by_guid(*arguments, **options))

    def get_version(self, *arguments: Any, **options: Any) -> RegisteredSchema:
        with _asking():
            return super().get_version(*arguments, **options)

    def _whole(self, schema: Schema) -> Schema:
        """The library takes any JSON object for a schema, such as another service's "ok"."""
        if not schema.schema_str:
            self.clear_caches()  # type: ignore[no-untyped-call]
            raise LookupError
        return schema


class _Forbidden(RegistryUnavailable):
    """The user is known, and may not read this schema."""


@contextmanager
def _asking() -> Iterator[None]:
    try:
        yield
    except SchemaRegistryError as error:
        if error.error_code in _NOT_FOUND:
            raise Refused("event: has a schema that the registry does not know") from None
        if error.http_status_code == 401:
            raise RegistryUnavailable(
                "The schema registry refused the login. Check --schema-registry-user and "
                "SHOPPER_LEDGER_SCHEMA_REGISTRY_PASSWORD."
            ) from None
        if error.http_status_code == 403:
            raise _Forbidden("The schema registry does not let this user read the input's schemas.") from None
        raise RegistryUnavailable(
            f"The schema registry answered with HTTP {error.http_status_code}. Check --schema-registry."
        ) from None
    except Exception as error:
        # No answer, or one that is not a registry's, such as a proxy's login page.
        tls = "CERTIFICATE_VERIFY_FAILED" in str(error)
        raise RegistryUnavailable(
            "The schema registry's certificate is not trusted. Give its authority with --schema-registry-ca."
            if tls
            else f"Cannot use the schema registry ({type(error).__name__}). "
            "Check that it is running, and check --schema-registry and its TLS settings."
        ) from None


class _Protobuf(ProtobufDeserializer):
    """The library's own call needs a compiled class. This makes one from the writer's schema."""

    def values(self, raw: bytes) -> object:
        schema_id = SchemaId("PROTOBUF")
        payload = schema_id.from_bytes(io.BytesIO(raw)).read()
        file, pool = self._get_parsed_schema(self._get_writer_schema(schema_id, fmt="serialized"))
        shape = self._get_message_desc(pool, pool.FindFileByName(file.name), schema_id.message_indexes or [0])
        message = GetMessageClass(shape).FromString(payload)
        return _without_unset_numbers(
            MessageToDict(
                message, preserving_proto_field_name=True, always_print_fields_with_no_presence=True
            ),
            MessageToDict(message, preserving_proto_field_name=True),
        )


def _without_unset_numbers(whole: Any, sent: Any) -> Any:
    """proto3 does not send defaults. A filter needs an enum's first value, but 0 is no time and no id."""
    if not isinstance(whole, dict):
        return whole
    return {
        name: _without_unset_numbers(value, sent.get(name, {}))
        for name, value in whole.items()
        if name in sent or value is False or value not in (0, "0")
    }


class Registry:
    """Its methods block, and raise `RegistryUnavailable`. A schema is fetched once."""

    def __init__(self, configuration: dict[str, str]) -> None:
        """`configuration` is the client library's. Raises `OSError` for TLS files that do not load."""
        # The worker does the retrying, so that it can say what it waits for.
        options = {**configuration, "timeout": _TIMEOUT_SECONDS, "max.retries": 0}
        # A client caches a schema in the first form that it asked for, and Protobuf needs another.
        self._client, self._protobuf_client = _Client(options), _Client(options)
        self._avro = AvroDeserializer(self._client)
        self._protobuf = _Protobuf(Empty, schema_registry_client=self._protobuf_client)

    def close(self) -> None:
        self._client.close()
        self._protobuf_client.close()

    def check(self) -> bool:
        """Ask for some schema, and say whether we may. A user who may not can still have the input's."""
        try:
            with suppress(Refused):
                self._client.get_schema(1)
        except _Forbidden:
            return False
        return True

    def decoder(self, feed: Feed) -> Callable[[bytes], Message | Command | None]:
        """Plain JSON is still read, so an erase can share the topic without a schema of its own."""

        def decode(raw: bytes) -> Message | Command | None:
            if not raw.startswith(FRAMED):
                return feed.decode(raw)
            return feed.event(self._values(raw), oversize=len(raw) > MAX_EVENT_BYTES)

        return decode

    def _values(self, raw: bytes) -> dict[str, Any]:
        kind = "registry"
        try:
            schema_id = SchemaId("JSON")
            payload = schema_id.from_bytes(io.BytesIO(raw))
            if schema_id.id is None:
                schema = self._client.get_schema_by_guid(str(schema_id.guid))
            else:
                schema = self._client.get_schema(schema_id.id)
            kind = {"PROTOBUF": "Protobuf", "JSON": "JSON Schema"}.get(schema.schema_type or "", "Avro")
            if kind == "JSON Schema":
                return json_object(payload.read())
            return json_object(as_json(self._avro(raw) if kind == "Avro" else self._protobuf.values(raw)))
        except (Refused, RegistryUnavailable):
            raise
        except Exception:
            # The libraries raise a dozen types for bad bytes, and their messages quote them.
            raise Refused(f"event: is not a whole {kind} record") from None
