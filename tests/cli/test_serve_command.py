import json
import re
import signal
import socket
import subprocess
import sys

import httpx
import pytest

from tests.support import COMMAND, assert_refused, heed_ctrl_c, run


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl-C cannot be sent to one process")
def test_it_serves_on_loopback_and_stops_cleanly_in_mid_search(tmp_path):
    command = [*COMMAND, "serve", "--port", "0", "--model", "accurate"]
    with subprocess.Popen(
        command,
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=heed_ctrl_c,
    ) as process:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+", process.stdout.readline())[0]
            with httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
                assert client.get("/api/options").json()["chess"]["models"][0] == "accurate"
                with client.stream("POST", "/api/chess/search", json={"seconds": 30}) as response:
                    next(reports := response.iter_lines())
                    process.send_signal(signal.SIGINT)
                    assert json.loads(list(reports)[-1]) == {"error": "the server is stopping"}
            assert "Traceback" not in process.communicate(timeout=60)[1]
            assert process.returncode == 0
        finally:
            process.kill()


def test_a_port_in_use_is_refused():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert_refused(run("serve", "--port", port), "cannot listen", port)


def test_a_missing_model_is_refused():
    assert_refused(run("serve", "--port", 0, "--model", "nowhere"), "nowhere", "no such folder")
