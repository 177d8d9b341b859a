import pytest

from tests.faults.rig import Rig
from tests.kafka_servers import jars_are_there
from tests.streams.support import new_cluster


@pytest.fixture(scope="module")
def module_rig(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    if jars_are_there():
        rig = Rig(new_cluster(request.getfixturevalue("own_kafka").address), folder)
    else:
        # A broker that is not ours refuses a session timeout under 6 s.
        rig = Rig(new_cluster(request.getfixturevalue("kafka")), folder, session_timeout=6, test_built_in=1)
    yield rig
    rig.close()


@pytest.fixture
def rig(module_rig):
    """Shared by a module's tests, since a worker takes seconds to start. Each checks all ledgers so far."""
    yield module_rig
    module_rig.tidy()
