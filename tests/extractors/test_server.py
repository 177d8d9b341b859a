import json
import logging
import threading
import traceback
from contextlib import ExitStack, closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from benchmarks.reader_server import llama_server
from extractors.models import open_reader
from extractors.prompted import prompt
from extractors.prompted.server import ServerReader
from extractors.reader import ModelUnavailable, Unreadable

FORM = '{"intents":[],"shopperFacts":[{"key":"owns","value":"dyson"}],"people":[],"sensitive":[]}'
SESSION = ["filters for my Dyson"]


def completion(content, finish="stop"):
    choice = {"message": {"content": content}, "finish_reason": finish}
    return 200, {"choices": [choice], "usage": {"prompt_tokens": 9, "completion_tokens": 2}}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers["Authorization"], request))
        if answer := self.server.answer(request["messages"][-1]["content"]):
            body = json.dumps(answer[1]).encode()
            self.send_response(answer[0])
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    """Answers each request with `server.answer(text)`, or hangs up where that gives None."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.address = [], f"127.0.0.1:{server.server_port}"
        server.answer = lambda _: completion(FORM)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def connect(server):
    with ExitStack() as stack:
        yield lambda url="http://{}", **options: stack.enter_context(
            closing(ServerReader(url.format(server.address), pauses=(0, 0), **options))
        )


@pytest.mark.parametrize(
    "reply",
    [
        FORM,
        f"```json\n{FORM}\n```",
        f"\n<think>\n{{}} ```\n</think>\n\n{FORM}\n",
        f"<think></think>```{FORM}```",
    ],
)
def test_complete_reply_is_parsed_however_it_is_wrapped(reply, server, connect):
    server.answer = lambda _: completion(reply)
    reader = connect()
    assert reader.read([SESSION])[0].shopper_facts[0].value == "dyson"
    assert reader.tokens == (9, 2)


@pytest.mark.parametrize(
    "answer",
    [
        *map(completion, [None, "", " \n", "{}", "[]", '{"error":"busy"}', "Sure!", FORM[:-20], "``````"]),
        completion(f"```json\n{FORM[:-20]}"),
        completion(f"<think>{FORM}"),
        completion(FORM.replace('"key"', '"kind"')),
        completion(FORM, finish="length"),
    ],
)
def test_broken_reply_is_unreadable_and_not_no_facts(answer, server, connect):
    server.answer = lambda text: answer if "dyson" in text else completion(FORM)
    broken, other = connect().read([SESSION, ["desk"]])
    assert isinstance(broken, Unreadable)
    assert "dyson" not in str(broken)
    assert other.shopper_facts


@pytest.mark.parametrize("trouble", [(503, {}), (429, {}), None])
def test_short_trouble_is_retried(trouble, server, connect):
    answers = [trouble, trouble, completion(FORM)]
    server.answer = lambda _: answers.pop(0)
    assert connect().read([SESSION])[0].shopper_facts


@pytest.mark.parametrize(
    ("status", "calls", "advice"),
    [
        (503, 3, "503"),
        (429, 3, "429"),
        (500, 6, "500"),
        (None, 3, "does not answer"),
        (401, 1, "--server-key"),
        (404, 1, "/v1"),
        (400, 3, "--server-model"),
        (200, 1, "OpenAI-compatible"),
    ],
)
def test_lasting_trouble_is_an_outage_that_shows_no_secret(status, calls, advice, server, connect, caplog):
    caplog.set_level(logging.INFO)
    server.answer = lambda text: status and (status, {"error": f"hunter2 {text}"})
    reader = connect("http://me:hunter2@{}/v1", key="hunter2")
    with pytest.raises(ModelUnavailable, match=advice) as raised:
        reader.read([SESSION])
    shown = "".join([*traceback.format_exception(raised.value), reader.name, caplog.text])
    assert "hunter2" not in shown
    assert "dyson" not in shown
    assert len(server.requests) == calls


def test_outage_does_not_try_the_whole_batch(server, connect):
    server.answer = lambda _: (503, {})
    with pytest.raises(ModelUnavailable):
        connect().read([SESSION] * 500)
    assert len(server.requests) < 300


def test_server_that_hangs_times_out(server, connect):
    released = threading.Event()
    server.answer = lambda _: released.wait(60) and None
    with pytest.raises(ModelUnavailable, match="Timeout"):
        connect(timeout=0.05).read([SESSION])
    released.set()


@pytest.mark.parametrize("status", [400, 500])
def test_session_that_alone_is_refused_does_not_hold_up_its_batch(status, server, connect):
    server.answer = lambda text: (status, {}) if "dyson" in text else completion(FORM)
    refused, read = connect().read([SESSION, ["desk"]])
    assert isinstance(refused, Unreadable)
    assert read.shopper_facts


def test_requests_overlap_and_results_keep_their_order(server, connect):
    all_in = threading.Barrier(4, timeout=60)
    server.answer = lambda text: (all_in.wait(), completion(FORM.replace("dyson", text.split()[-1])))[1]
    results = connect().read([[word] for word in "abcd"])
    assert [result.shopper_facts[0].value for result in results] == list("abcd")


def test_server_that_thinks_unless_told_as_ollama_does_gives_a_reading(server, connect):
    def answer(_):
        thinks = server.requests[-1][2].get("reasoning_effort") != "none"
        return completion("", finish="length") if thinks else completion(FORM)

    server.answer = answer
    assert connect().read([SESSION])[0].shopper_facts


@pytest.mark.parametrize("status", [400, 422])
def test_server_that_refuses_ollamas_switch_is_asked_without_it_from_then_on(status, server, connect):
    server.answer = lambda _: (
        (status, {}) if "reasoning_effort" in server.requests[-1][2] else completion(FORM)
    )
    reader = connect()
    assert reader.read([SESSION])[0].shopper_facts
    server.requests.clear()
    assert reader.read([SESSION])[0].shopper_facts
    assert len(server.requests) == 1


@pytest.mark.parametrize("path", ["", "/", "/v1", "/v1/", "/v1/chat/completions"])
def test_request_carries_key_model_and_schema(path, server):
    url = f"http://{server.address}{path}"
    with closing(open_reader(url, server_model="qwen3:4b", server_key="k\n")) as reader:
        reader.read([["Desk \ud83d"]])
    ((asked, authorization, request),) = server.requests
    assert (asked, authorization, request["model"]) == ("/v1/chat/completions", "Bearer k", "qwen3:4b")
    assert "shopperFacts" in request["response_format"]["json_schema"]["schema"]["required"]
    assert reader.name.startswith(f"qwen3:4b@{server.address}")


@pytest.mark.parametrize(
    "url", ["http://", "http://me:hunter2/x@127.0.0.1/v1", "http://me:12/hunter2@127.0.0.1"]
)
def test_malformed_url_is_refused_without_being_quoted(url):
    with pytest.raises(ModelUnavailable, match="not valid") as raised:
        open_reader(url)
    assert "hunter2" not in str(raised.value)


def test_real_llama_server_reads_refuses_and_goes_away(instruct_gguf, threads, monkeypatch):
    monkeypatch.setattr(prompt, "EXAMPLES", prompt.EXAMPLES[:2])  # The prompt is most of this test's time.
    with ExitStack() as readers:
        with llama_server(instruct_gguf, "--api-key", "k", slots=1, context=2048, threads=threads) as url:
            reader, stranger = (readers.enter_context(closing(open_reader(url, server_key=k))) for k in "kx")
            boots, too_long = reader.read([["boots for my niece"], ["1 2 3 4 " * 500]])
            with pytest.raises(ModelUnavailable, match="--server-key"):
                stranger.read([SESSION])
        reader._pauses = ()
        with pytest.raises(ModelUnavailable, match="ConnectError"):
            reader.read([SESSION])
    assert "boots" in boots.intents[0].product
    assert isinstance(too_long, Unreadable)
    assert min(reader.tokens) > 0
