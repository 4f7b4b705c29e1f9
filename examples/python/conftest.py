"""A pytest fixture with a Kafka cluster that a test can break. Copy this file into your project."""

import json
import os
import subprocess
import urllib.request
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pytest


@dataclass
class Kafka:
    """A running "isrsim serve"."""

    control: str
    bootstrap: str

    def run(self, *commands: str) -> str:
        """Runs commands of the scenario language, and returns what they print. One that fails fails the test."""
        answer = self._ask("/commands", "\n".join(commands).encode())
        if not answer["ok"]:
            pytest.fail(f"isrsim: {answer['error']}")
        return str(answer["output"])

    def state(self) -> dict[str, Any]:
        """Returns the partitions, and what has become of the records."""
        return self._ask("/state", None)

    def _ask(self, path: str, body: bytes | None) -> dict[str, Any]:
        # The cluster is on this machine, so a proxy in the environment must not get the request.
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(self.control + path, body, timeout=60) as response:
            return dict(json.load(response))


@pytest.fixture
def kafka(request: pytest.FixtureRequest) -> Iterator[Kafka]:
    """Starts three brokers on free ports. They end when their input does, even if pytest is killed.

    A test can give more flags with pytest.mark.parametrize("kafka", [FLAGS], indirect=True).
    """
    command = [os.environ.get("ISRSIM", "isrsim"), "serve", "--listen", "127.0.0.1:0", "--control", "127.0.0.1:0"]
    command += getattr(request, "param", [])
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout is not None
        control = server.stdout.readline().removeprefix("control:").strip()
        bootstrap = server.stdout.readline().removeprefix("bootstrap:").strip()
        assert bootstrap, "isrsim did not start: its reason is on standard error"
        yield Kafka(control, bootstrap)
        print(server.communicate()[0])  # the report, which pytest shows if the test has failed
