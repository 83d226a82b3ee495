"""A Ray cluster of two nodes on 127.0.0.1 that contacts no other host."""

import contextlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from synthtrial.compute.cluster import QUIET

# `ray start` cannot add a node under QUIET; Ray's own class for several nodes on one machine can.
START = """
import sys
from ray.cluster_utils import Cluster
cluster, own = Cluster(), {"node_ip_address": "127.0.0.1", "num_cpus": 1}
cluster.add_node(include_dashboard=False, no_monitor=True, temp_dir=sys.argv[1], **own)
cluster.add_node(**own)
print(cluster.address, flush=True)
sys.stdin.read()
cluster.shutdown()
"""


@contextlib.contextmanager
def two_nodes():
    """Gives the environment variables that send a study's jobs there."""
    with tempfile.TemporaryDirectory(prefix="ray") as home:  # short, since Ray puts sockets in it
        # Without this file, the head asks cloud metadata addresses where it runs, even with usage statistics off.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        Path(home, "token").write_text(os.urandom(32).hex())
        shared = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN_PATH": f"{home}/token", "RAY_TMPDIR": home}
        environment = os.environ | QUIET | shared | {"HOME": home}
        environment.pop("PYTHONPATH", None)  # nodes must get the code from the study
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([sys.executable, "-c", START, f"{home}/ray"], env=environment, cwd=home, **pipes) as ray:
            address = ray.stdout.readline().strip()
            assert address.startswith("127.0.0.1:")
            yield shared | {"SYNTHTRIAL_RAY": address}
