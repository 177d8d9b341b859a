import asyncio
import sys

from copilot import Catalog
from copilot.memory.rollout import Rollout
from copilot.memory.service import HintService

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


async def test_schemathesis_finds_no_server_error_and_no_undocumented_answer(start, table, tmp_path):
    api = await start(memory=HintService(table, Rollout.parse("on")), catalog=Catalog.sample(), publish=True)
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "schemathesis.cli", "run", f"{api.base_url}/openapi.json"),
        *("--checks", CHECKS, "--phases", "examples,fuzzing", "--max-examples", "20", "--seed", "1"),
        cwd=tmp_path,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
    )
    output = (await process.communicate())[0].decode()
    assert process.returncode == 0, output
    assert "passed" in output
