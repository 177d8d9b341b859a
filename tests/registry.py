"""A stand-in for a schema registry on loopback, which the client library's own serializers write to."""

import base64
import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

from confluent_kafka.schema_registry import Schema, SchemaRegistryClient, topic_subject_name_strategy
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

_SUBJECTS = {"subject.name.strategy": topic_subject_name_strategy}
_CONTEXT = SerializationContext("searches", MessageField.VALUE)


class StandIn(ThreadingHTTPServer):
    def __init__(self, tls):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"http{'s' if tls else ''}://127.0.0.1:{self.server_port}"
        self.schemas, self.reads = [], 0
        self.login = self.fault = None
        self.answering = threading.Event()
        self.answering.set()

    def register(self, subject, schema):
        with SchemaRegistryClient({"url": self.url}) as client:
            client.register_schema(subject, Schema(json.dumps(schema), "AVRO"))

    def avro(self, schema, value, references=()):
        schema = Schema(json.dumps(schema), "AVRO", list(references))
        return self._encoded(lambda client: AvroSerializer(client, schema, conf=_SUBJECTS), value)

    def json(self, value):
        schema = json.dumps({"title": "Search", "type": "object"})
        return self._encoded(lambda client: JSONSerializer(schema, client, conf=_SUBJECTS), value)

    def protobuf(self, message):
        return self._encoded(lambda client: ProtobufSerializer(type(message), client, _SUBJECTS), message)

    def _encoded(self, serializer, value):
        with SchemaRegistryClient({"url": self.url}) as client:
            return serializer(client)(value, _CONTEXT)


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *arguments):
        pass

    def do_POST(self):
        schema = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        schemas = self.server.schemas
        schema["subject"] = unquote(self.path.partition("?")[0].split("/")[2])
        if not (known := [each for each in schemas if schema.items() <= each.items()]):
            schemas.append(schema | {"id": len(schemas) + 1, "version": 1})
        self._answer(200, known[0] if known else schemas[-1])

    def do_GET(self):
        server = self.server
        server.reads += 1
        server.answering.wait()
        if server.fault:
            return self._answer(*server.fault)
        if (
            server.login
            and self.headers["Authorization"] != f"Basic {base64.b64encode(server.login).decode()}"
        ):
            return self._answer(401, {"error_code": 401, "message": "Unauthorized"})
        if not (asked := re.match(r"/schemas/ids/(\d+)|/subjects/([^/]+)/versions/1", self.path)):
            return self._answer(404, {"error_code": 404, "message": "HTTP 404 Not Found"})
        for schema in server.schemas:
            if str(schema["id"]) == asked[1] or schema["subject"] == unquote(asked[2] or ""):
                # A registry gives the text of a .proto file unless it is asked for the descriptor.
                as_text = schema.get("schemaType") == "PROTOBUF" and "format=serialized" not in self.path
                return self._answer(200, schema | {"schema": 'syntax = "proto3";'} if as_text else schema)
        return self._answer(404, {"error_code": 40403, "message": "Schema not found"})

    def _answer(self, status, body):
        content = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)


@contextmanager
def schema_registry(tls=None):
    with StandIn(tls) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.answering.set()
            server.shutdown()
