import socket
import subprocess
import sys

import pytest
from servers import RNPG_TEACH, running, wait_until

from rnpg_teach.cli import main
from rnpg_teach.launch.server import LOOPBACK, choose_port


@pytest.fixture
def busy_port():
    with socket.create_server((LOOPBACK, 0)) as holder:
        yield holder.getsockname()[1]


def test_a_busy_usual_port_gives_way_to_a_free_one(busy_port):
    assert choose_port(None, usual=busy_port) not in (0, busy_port)


@pytest.mark.parametrize("command", ["dashboard", "lab"])
def test_a_busy_port_that_was_asked_for_is_an_error(command, busy_port, tmp_path):
    arguments = [RNPG_TEACH, command, "--no-browser", f"--port={busy_port}"]
    result = subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True, timeout=90)
    assert result.returncode == 1
    assert result.stderr.startswith(f"rnpg-teach: Cannot listen on port {busy_port}")


@pytest.mark.parametrize("port", ["-1", "65536", "http"])
def test_a_port_out_of_range_is_refused(port, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["dashboard", f"--port={port}"])
    assert "from 0 to 65535" in capsys.readouterr().err


@pytest.mark.parametrize("stops", ["1", "101"])
def test_stops_out_of_range_are_refused(stops, tmp_path, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["site", str(tmp_path), f"--stops={stops}"])
    assert "from 2 to 100" in capsys.readouterr().err


def test_the_browser_is_given_the_printed_address(tmp_path):
    env = {"BROWSER": "echo opened %s"}
    with running([RNPG_TEACH, "dashboard", "--port=0"], tmp_path, env=env) as server:
        assert wait_until(lambda: f"opened {server.url()}" in server.output())


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems always have a browser.")
def test_with_no_browser_the_server_says_so_and_stays_up(tmp_path):
    env = {"BROWSER": "", "PATH": "", "DISPLAY": "", "WAYLAND_DISPLAY": ""}
    with running([RNPG_TEACH, "dashboard", "--port=0"], tmp_path, env=env) as server:
        wait_until(lambda: "No browser could be opened" in server.output())
        assert server.process.poll() is None


def test_help_loads_no_jupyter():
    arguments = [sys.executable, "-X", "importtime", "-m", "rnpg_teach", "--help"]
    result = subprocess.run(arguments, capture_output=True, text=True, check=True)
    assert "dashboard" in result.stdout
    assert "jupyter" not in result.stderr
