"""No container is started here. The files are held against their schemas and against our command line."""

import json
import os
import re
import shlex
import shutil
import subprocess
import tomllib

import click
import kubernetes_validate
import pytest
import yaml

from shopper_ledger.api.settings import ServerSettings, ServeSettings
from shopper_ledger.cli import main
from shopper_ledger.cli.commands.worker import WorkerSettings
from shopper_ledger.cli.options import PREFIX
from shopper_ledger.cli.settings import (
    FeedSettings,
    KafkaSettings,
    ModelSettings,
    PolicySettings,
    RedisSettings,
)
from tests.deploy.support import DEPLOY, ROOT, run

SHARED = [KafkaSettings, RedisSettings, PolicySettings, FeedSettings]
GROUPS = {
    "worker": [*SHARED, ModelSettings, WorkerSettings],
    "serve": [*SHARED, ServerSettings, ServeSettings],
}
BARE = {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ}

KUSTOMIZATION = yaml.safe_load((DEPLOY / "kubernetes/kustomization.yaml").read_text())
RESOURCES = [
    resource
    for name in KUSTOMIZATION["resources"]
    for resource in yaml.safe_load_all((DEPLOY / "kubernetes" / name).read_text())
]
PODS = {r["metadata"]["name"]: r["spec"]["template"] for r in RESOURCES if r["kind"] == "Deployment"}
SCRAPED, SCRAPED_API = (
    job["dns_sd_configs"][0]
    for job in yaml.safe_load((DEPLOY / "prometheus/prometheus.yml").read_text())["scrape_configs"]
)


def parsed(name, arguments):
    """The flags of a real command. An unknown one raises."""
    command = main.get_command(click.Context(main), name)
    assert command, f"there is no command {name}"
    return command.make_context(name, list(arguments)).params


@pytest.fixture
def settings_of(monkeypatch):
    """What a process with this command line and these variables would run with."""

    def load(arguments, variables):
        name, *rest = arguments
        flags = {flag: value for flag, value in parsed(name, rest).items() if value not in (None, ())}
        with monkeypatch.context() as patch:
            patch.setattr(os, "environ", variables)
            groups = [g(**{k: v for k, v in flags.items() if k in g.model_fields}) for g in GROUPS[name]]
        settings = {field: value for group in groups for field, value in group}
        ours = {
            variable.removeprefix(PREFIX).lower() for variable in variables if variable.startswith(PREFIX)
        }
        assert ours <= settings.keys()
        assert settings["kafka"] and settings["redis"]
        return settings

    return load


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A copy of deploy/, after `make-env`."""
    copy = tmp_path_factory.mktemp("compose") / "deploy"
    shutil.copytree(DEPLOY, copy, ignore=shutil.ignore_patterns(".env"))
    run(copy / "make-env")
    return copy


def compose(folder, *flags):
    return json.loads(run("docker-compose", *flags, "config", "--format", "json", cwd=folder, env=BARE))[
        "services"
    ]


@pytest.fixture(scope="module")
def services(folder):
    return compose(folder, "--profile", "cpu", "--profile", "gpu")


def test_compose_has_one_reader_for_each_profile(folder):
    always = {"window", "api", "kafka", "redis", "prometheus", "grafana"}
    assert compose(folder).keys() == always | {"read"}
    assert compose(folder, "--profile", "gpu").keys() == always | {"read-gpu"}


def test_compose_refuses_to_run_without_any_one_secret(folder, tmp_path):
    lines = (folder / ".env").read_text().splitlines()
    secrets = [line for line in lines if re.fullmatch(r"\w+=[0-9a-f]{48}", line)]
    assert len({line.partition("=")[2] for line in secrets}) == 6
    for secret in secrets:
        (tmp_path / "env").write_text("\n".join(line for line in lines if line != secret))
        command = ["docker-compose", "--env-file", tmp_path / "env", "config"]
        result = subprocess.run(command, cwd=folder, env=BARE, capture_output=True, text=True)
        assert result.returncode != 0 and "make-env" in result.stderr


def test_secrets_are_private_and_never_replaced(folder):
    before = (folder / ".env").read_text()
    run(folder / "make-env")
    assert (folder / ".env").read_text() == before
    assert (folder / ".env").stat().st_mode & 0o777 == 0o600


def test_compose_publishes_on_loopback_and_mounts_what_exists(services):
    assert {port["host_ip"] for service in services.values() for port in service.get("ports", [])} == {
        "127.0.0.1"
    }
    mounts = [v for service in services.values() for v in service.get("volumes", []) if v["type"] == "bind"]
    assert mounts and all(os.path.exists(mount["source"]) and mount["read_only"] for mount in mounts)


@pytest.mark.parametrize("name", ["window", "read", "read-gpu", "api"])
def test_compose_service_has_settings_that_the_command_takes(services, settings_of, name):
    service = services[name]
    settings = settings_of(service["command"], service["environment"])
    assert f"://{settings['kafka']}," in services["kafka"]["environment"]["KAFKA_ADVERTISED_LISTENERS"]
    password = services["redis"]["environment"][f"REDIS_{settings['redis_user'].upper()}_PASSWORD"]
    assert settings["redis_password"].get_secret_value() == password
    assert service["build"]["target"] == ("cuda" if settings.get("model") == "qwen3" else "cpu")
    if name == "api":
        port = settings["port"]
        assert [published["target"] for published in service["ports"]] == [port]
    else:
        port = settings["metrics_port"]
        assert name.startswith(settings["role"])
        assert (service["networks"]["default"]["aliases"], port) == (SCRAPED["names"], SCRAPED["port"])
    assert f":{port}/readyz" in service["healthcheck"]["test"][-1]


@pytest.mark.parametrize("resource", RESOURCES, ids=lambda r: f"{r['kind']}-{r['metadata']['name']}")
@pytest.mark.filterwarnings("ignore::DeprecationWarning:kubernetes_validate")
def test_kubernetes_resource_fits_its_schema(resource):
    assert kubernetes_validate.validate(resource, "1.31", strict=True) == "1.31"


@pytest.mark.parametrize("role", ["window", "read", "api"])
def test_kubernetes_pod_has_settings_that_the_command_takes(settings_of, role):
    pod = PODS[f"shopper-ledger-{role}"]
    [container], [config] = pod["spec"]["containers"], KUSTOMIZATION["configMapGenerator"]
    sources = {("configMapRef", config["name"]): dict(item.split("=", 1) for item in config["literals"])}
    # The secrets are those that the manual says to create.
    manual = (ROOT / "docs/deploy.md").read_text().replace("\\\n", "")
    for name, rest in re.findall(r"create secret generic (\S+)(.*)", manual):
        sources["secretRef", name] = {key: f"secret-for-{key}" for key in re.findall(r"literal (\w+)=", rest)}
    variables = {}
    for [(kind, source)] in map(dict.items, container["envFrom"]):
        variables |= sources[kind, source["name"]]
    variables |= {variable["name"]: variable.get("value", "") for variable in container["env"]}

    settings = settings_of(container["args"], variables)
    assert settings.get("role", "api") == role
    host, port = (settings[name if role == "api" else f"metrics_{name}"] for name in ("host", "port"))
    ports = {"http": port} | ({"metrics": settings["metrics_port"]} if role == "api" else {})
    assert host == settings["metrics_host"] == "0.0.0.0"
    assert {each["name"]: each["containerPort"] for each in container["ports"]} == ports
    assert ("nvidia.com/gpu" in container["resources"]["limits"]) == container["image"].endswith(":cuda")
    services = [
        resource["metadata"]["name"]
        for resource in RESOURCES
        if resource["kind"] == "Service"
        and resource["spec"]["selector"].items() <= pod["metadata"]["labels"].items()
    ]
    scraped = SCRAPED_API if role == "api" else SCRAPED
    assert services[-1:] == scraped["names"] and settings["metrics_port"] == scraped["port"]
    assert role != "api" or services[0] in settings["allowed_hosts"]


def test_api_pods_stay_in_their_service_while_redis_is_down():
    [container] = PODS["shopper-ledger-api"]["spec"]["containers"]
    assert container["readinessProbe"]["httpGet"]["path"] == "/healthz"


def test_images_run_as_the_pods_user_and_are_built_for_any_host():
    stages = dict(
        re.findall(r"(?ms)^FROM \S+ AS (\S+)$(.*?)(?=^FROM|\Z)", (DEPLOY / "Dockerfile").read_text())
    )
    [user] = {pod["spec"]["securityContext"]["runAsUser"] for pod in PODS.values()}
    for target in ("cpu", "cuda"):
        assert user != 0 and f"\nUSER {user}:" in stages[target]
        assert f"--from={target}-build " in stages[target]
        [flags] = re.findall(r'CMAKE_ARGS="([^"]*)"', stages[f"{target}-build"])
        assert "-DGGML_NATIVE=OFF" in flags and ("-DGGML_CUDA=ON" in flags) == (target == "cuda")
        assert ("-DCMAKE_CUDA_ARCHITECTURES=" in flags) == (target == "cuda")


def test_build_context_is_what_the_wheel_needs_and_no_more():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    packages = project["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]
    rules = [line for line in (ROOT / ".dockerignore").read_text().splitlines() if not line.startswith("#")]
    assert rules[0] == "*"
    kept = {rule[1:] for rule in rules if rule.startswith("!")}
    files = {"pyproject.toml", "constraints.txt", "deploy/llama.cmake", project["project"]["readme"]}
    assert kept == {*packages, *files}


@pytest.mark.parametrize("page", ["deploy", "monitoring", "runbook"])
def test_commands_in_the_manual_exist_with_their_flags(page):
    text = (ROOT / f"docs/{page}.md").read_text()
    lines = re.findall(r"(?m)(?:^|`|-- |window |read )shopper-ledger ([a-z][^`#<\n]*)", text)
    assert lines
    for line in lines:
        name, *arguments = shlex.split(line)
        parsed(name, ["-" if argument == "FILE" else argument for argument in arguments])
