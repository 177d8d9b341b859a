import json
import os
import signal
import subprocess
import sys
import time

from click.testing import CliRunner

from shopper_ledger.cli import main

PROGRAM = [sys.executable, "-m", "shopper_ledger"]
ROW = json.dumps({"shopperId": "u1", "text": "crème brûlée torch", "at": int(time.time())}).encode() + b"\n"


def test_help_lists_the_commands_without_importing_their_clients():
    result = subprocess.run([sys.executable, "-X", "importtime", *PROGRAM[1:], "--help"], capture_output=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.decode().splitlines()}
    assert b"dead-letters" in result.stdout
    assert "click" in imported
    assert not imported & {"faust", "aiokafka", "confluent_kafka", "redis", "llama_cpp", "fastapi", "torch"}


def test_version_is_printed():
    assert CliRunner().invoke(main, ["--version"]).stdout.startswith("shopper-ledger, version ")


def test_closed_pipe_ends_quietly():
    read_end, write_end = os.pipe()
    os.close(read_end)
    with open(write_end) as closed:
        result = subprocess.run(
            [*PROGRAM, "build", "-", "--dry-run"], input=ROW, stdout=closed, stderr=subprocess.PIPE
        )
    assert (result.returncode, result.stderr) == (141, b"")


def test_ctrl_c_ends_with_one_line():
    with subprocess.Popen(
        [*PROGRAM, "build", "-", "--dry-run"],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        # A shell's background job ignores the signal, and so would its children.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        # More than a pipe holds, so the write returns only once the command is reading.
        process.stdin.write(ROW * 20_000)
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        assert (process.communicate()[1], process.returncode) == (b"Interrupted.\n", 130)


def test_ascii_terminal_gets_escapes_and_no_traceback():
    environment = os.environ | {"PYTHONIOENCODING": "ascii", "COLUMNS": "160"}
    result = subprocess.run(
        [*PROGRAM, "build", "-", "--dry-run"], input=ROW, capture_output=True, env=environment
    )
    assert result.returncode == 0
    assert rb"cr\xe8me" in result.stdout
