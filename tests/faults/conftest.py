import os

import pytest

from tests.faults.broker import broker as mock_broker
from tests.faults.rig import Rig
from tests.streams.support import new_cluster


@pytest.fixture(scope="module")
def broker():
    """None where the tests are pointed at a cluster that is not ours to take down."""
    if os.environ.get("SHOPPER_LEDGER_TEST_KAFKA"):
        yield None
    else:
        with mock_broker() as broker:
            yield broker


@pytest.fixture(scope="module")
def module_rig(broker, tmp_path_factory):
    address = broker.address if broker else os.environ["SHOPPER_LEDGER_TEST_KAFKA"]
    # Apache Kafka refuses a session timeout under 6 s.
    rig = Rig(new_cluster(address), tmp_path_factory.mktemp("faults"), session_timeout=2 if broker else 6)
    yield rig
    rig.close()


@pytest.fixture
def rig(module_rig):
    """Shared by a module's tests, since a worker takes seconds to start. Each checks all ledgers so far."""
    yield module_rig
    module_rig.tidy()
