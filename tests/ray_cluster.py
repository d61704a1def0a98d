"""A real Ray cluster of two nodes that keeps to the loopback interface."""

import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).parents[1]
ENVIRONMENT = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # On any system, this binds Ray to loopback.
    "RAY_AUTH_MODE": "disabled",
    "PYTHONPATH": os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")])),
}


@contextmanager
def two_nodes():
    """Yield the cluster's address, and the environment in which to run a process that joins it."""
    with tempfile.TemporaryDirectory(prefix="ray", ignore_cleanup_errors=True) as scratch:
        environment = os.environ | ENVIRONMENT | {"RAY_TMPDIR": scratch}
        command = [sys.executable, "-m", "tests.ray_cluster"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(command, env=environment, text=True, **pipes) as cluster:
            address = next(line for line in cluster.stdout if line.startswith("127.0.0.1:"))
            yield address.strip(), environment


def _serve_until_stdin_closes():
    import inspect

    from ray._private.node import Node
    from ray.cluster_utils import Cluster

    # Even with the dashboard and usage statistics off, this server asks cloud metadata services
    # where it is running. The assertion keeps a renamed method from bringing that back.
    assert hasattr(Node, "start_api_server")
    Node.start_api_server = lambda *_, **__: None
    has_tokens = "enable_token_auth" in inspect.signature(Cluster).parameters
    cluster = Cluster(**({"enable_token_auth": False} if has_tokens else {}))
    try:
        for _ in range(2):
            cluster.add_node(num_cpus=1, node_ip_address="127.0.0.1", include_dashboard=False)
        print(cluster.address, flush=True)
        sys.stdin.read()
    finally:
        cluster.shutdown()


if __name__ == "__main__":
    _serve_until_stdin_closes()
