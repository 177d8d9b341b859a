import json
import subprocess
import sys

PROGRAM = """
import asyncio, logging, threading, warnings
from streams.telemetry import logs

logs.configure("debug")
text = "quokka"

def fail():
    raise KeyError(text)

async def failing():
    fail()

async def forgetful():
    asyncio.create_task(failing())
    asyncio.get_running_loop().call_soon(lambda value: fail(), text)
    await asyncio.sleep(0.01)

logs.logger("streams.window").info("stored", topic="search.messages", partition=2, offset=7)
logging.getLogger("faust.topics").error("Decode error for %r at %d: %r", {"text": text}, 7, KeyError(text))
logging.getLogger("faust.topics").error("Wrong template %d", text)
logging.getLogger("aiokafka.conn").debug("Response: %s", text)
logging.getLogger("mode").error(KeyError(text))
warnings.warn(f"Expected int, got {text}")
asyncio.run(forgetful())
thread = threading.Thread(target=fail)
thread.start()
thread.join()
fail()
"""


def test_no_route_to_the_log_carries_a_shoppers_words():
    run = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, text=True, check=False)
    assert "quokka" not in run.stdout + run.stderr
    entries = [json.loads(line) for line in run.stderr.splitlines()]
    assert len(entries) == 9
    assert entries[0].items() >= {"event": "stored", "partition": 2, "offset": 7, "level": "info"}.items()
    assert entries[1]["event"] == "Decode error for '...' at 7: 'KeyError'"
    assert entries[-1]["error"] == "KeyError"
    assert entries[-1]["traceback"][-1].endswith(" fail")
