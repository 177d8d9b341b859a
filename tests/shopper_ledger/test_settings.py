import click
import pytest
from click.testing import CliRunner

from shopper_ledger.cli.settings import (
    FeedSettings,
    KafkaSettings,
    ModelSettings,
    PolicySettings,
    RedisSettings,
    options,
)


def run(group, *arguments, **variables):
    seen = []
    command = click.command()(options(settings=group)(lambda settings: seen.append(settings)))
    env = {f"SHOPPER_LEDGER_{name}": value for name, value in variables.items()}
    result = CliRunner().invoke(command, arguments, env=env, catch_exceptions=False)
    return seen[0] if seen else result.output


def test_flag_beats_variable_and_variable_beats_default():
    policy = run(PolicySettings, "--no-opt-in", OPT_IN="true", SENSITIVE="drop", KEEP_PEOPLE="").policy()
    assert (policy.opt_in, policy.sensitive, policy.keep_people) == (False, "drop", True)


def test_zero_given_as_a_flag_is_not_taken_for_absent():
    assert run(ModelSettings, "--gpu-layers", "0", GPU_LAYERS="-1").gpu_layers == 0


def test_repeated_flags_and_a_variable_with_semicolons_agree():
    flags = run(FeedSettings, "--map", "text=not_null(q, term)", "--map", "at=ts")
    assert (
        flags.map
        == run(FeedSettings, MAP="text=not_null(q, term);at=ts").map
        == ("text=not_null(q, term)", "at=ts")
    )


def test_bad_value_names_both_spellings_of_its_setting():
    assert "--threads (SHOPPER_LEDGER_THREADS): Input should be" in run(ModelSettings, THREADS="many")


@pytest.mark.parametrize(("flags", "protocol"), [((), "SASL_SSL"), (("--no-kafka-tls",), "SASL_PLAINTEXT")])
def test_kafka_password_goes_in_the_clear_only_on_request(flags, protocol):
    settings = run(
        KafkaSettings, "--kafka", "a:9092, b:9092", "--kafka-user", "me", *flags, KAFKA_PASSWORD="pw"
    )
    arguments = settings.cluster().client_arguments()
    assert arguments["security_protocol"] == protocol
    assert (arguments["bootstrap_servers"], arguments["sasl_plain_password"]) == (["a:9092", "b:9092"], "pw")


def test_secrets_are_in_no_help_repr_or_address():
    variables = {"REDIS": "rediss://me:hunter2@cache:6380/1?password=hunter2", "REDIS_PASSWORD": "hunter2"}
    settings = run(RedisSettings, **variables)
    assert settings.address == "rediss://cache:6380/1"
    assert "hunter2" not in repr(settings) + run(RedisSettings, "--help", **variables)
