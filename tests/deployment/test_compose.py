"""What docker-compose.yaml promises. No container is started."""

import re
import subprocess
import sys

import pytest
import yaml
from cryptography.fernet import Fernet

from tests.support.airflow import PROJECT

TEXT = (PROJECT / "docker-compose.yaml").read_text()
SERVICES = yaml.safe_load(TEXT)["services"]
OURS = {name: service for name, service in SERVICES.items() if "build" in service}
REQUIRED = r"\$\{(\w+):\?[^}]*\}"  # a variable with no default


def write_env(folder):
    folder.mkdir(exist_ok=True)
    return subprocess.run([sys.executable, PROJECT / "scripts" / "write_env.py"], cwd=folder, capture_output=True)


def read_env(folder):
    return dict(line.split("=", 1) for line in (folder / ".env").read_text().splitlines())


def test_only_the_api_server_is_published_and_only_on_loopback():
    published = [(name, port) for name, service in SERVICES.items() for port in service.get("ports", [])]
    assert [(name, port.split(":")[0]) for name, port in published] == [("api-server", "127.0.0.1")]
    assert not any("network_mode" in service for service in SERVICES.values())


@pytest.mark.parametrize("name", SERVICES)
def test_no_secret_is_written_down_or_has_a_default(name):
    environment = SERVICES[name]["environment"]
    secrets = [value for key, value in environment.items() if re.search(r"(PASSWORDS?|SECRET|KEY|AUTH)$", key)]
    secrets += re.findall(r"://\w*:(.*)@", "\n".join(environment.values()))
    assert secrets
    assert [secret for secret in secrets if not re.search(REQUIRED, secret)] == []


def test_every_lasting_service_has_a_health_check():
    assert [name for name, service in SERVICES.items() if "test" not in service.get("healthcheck", {})] == ["migrate"]


@pytest.mark.parametrize("name", OURS)
def test_airflows_services_share_the_monitors_the_artifacts_and_a_history_of_its_own(name):
    mounts, environment = dict(volume.split(":")[:2] for volume in OURS[name]["volumes"]), OURS[name]["environment"]
    assert {"./dags", "./include"} <= mounts.keys()
    assert f"DRIFTLINE_HOME={mounts['artifacts']}\n" in (PROJECT / "Dockerfile").read_text()
    assert environment["DRIFTLINE_DATABASE_URL"].endswith("@postgres/driftline")
    assert environment["AIRFLOW__DATABASE__SQL_ALCHEMY_CONN"].endswith("@postgres/airflow")


def test_workers_can_be_scaled():
    assert not {"container_name", "hostname", "ports"} & SERVICES["worker"].keys()


def test_the_script_writes_a_fresh_private_value_for_each_secret(tmp_path):
    write_env(tmp_path / "one")
    write_env(tmp_path / "other")
    one, other = read_env(tmp_path / "one"), read_env(tmp_path / "other")
    assert one.keys() == set(re.findall(REQUIRED, TEXT))
    assert len({*one.values(), *other.values()}) == 2 * len(one)
    assert Fernet(one["FERNET_KEY"]).encrypt(b"text")
    assert (tmp_path / "one" / ".env").stat().st_mode & 0o777 == 0o600
    assert ".env" in (PROJECT / ".gitignore").read_text().split()


def test_the_script_keeps_the_secrets_that_are_there(tmp_path):
    write_env(tmp_path)
    before = read_env(tmp_path)
    assert write_env(tmp_path).returncode == 1
    assert read_env(tmp_path) == before
