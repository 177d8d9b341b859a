"""librdkafka's cluster through its C interface, which can also take the broker down."""

import ctypes
from contextlib import contextmanager

import confluent_kafka.cimpl


class Broker:
    def __init__(self, library, cluster):
        self._library, self._cluster = library, cluster
        self.address = library.rd_kafka_mock_cluster_bootstraps(cluster).decode()

    @contextmanager
    def down(self):
        """Drop all connections and refuse new ones."""
        assert self._library.rd_kafka_mock_broker_set_down(self._cluster, 1) == 0
        try:
            yield
        finally:
            assert self._library.rd_kafka_mock_broker_set_up(self._cluster, 1) == 0

    def refuse_next(self, request):
        """Answer the next such request with GROUP_AUTHORIZATION_FAILED."""
        key, errors = {"commit": 8, "heartbeat": 12}[request], (ctypes.c_int * 1)(30)
        self._library.rd_kafka_mock_push_request_errors_array(self._cluster, key, ctypes.c_size_t(1), errors)


@contextmanager
def broker():
    library = ctypes.CDLL(confluent_kafka.cimpl.__file__)
    for name in ("rd_kafka_conf_new", "rd_kafka_new", "rd_kafka_mock_cluster_new"):
        getattr(library, name).restype = ctypes.c_void_p
    library.rd_kafka_mock_cluster_bootstraps.restype = ctypes.c_char_p
    error = ctypes.create_string_buffer(512)
    room = ctypes.c_size_t(len(error))
    settings = ctypes.c_void_p(library.rd_kafka_conf_new())
    library.rd_kafka_conf_set(settings, b"log_level", b"3", error, room)
    owner = ctypes.c_void_p(library.rd_kafka_new(0, settings, error, room))
    assert owner, error.value
    cluster = ctypes.c_void_p(library.rd_kafka_mock_cluster_new(owner, 1))
    library.rd_kafka_mock_group_initial_rebalance_delay_ms(cluster, 0)
    try:
        yield Broker(library, cluster)
    finally:
        library.rd_kafka_mock_cluster_destroy(cluster)
        library.rd_kafka_destroy(owner)
