"""Workers on a Ray cluster. Its nodes share the study's folder and this Python environment (docs/scale.md)."""

import contextlib
import functools
import logging
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from synthtrial.compute import fingerprint, hardware
from synthtrial.core.errors import UserError

RETRIES = 3
QUIET = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "off",  # else a head node reports that its statistics are off
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # else, on Linux too, a socket towards 8.8.8.8 finds the node's address
}
PASSED_ON = ("SYNTHTRIAL_", "HF_HOME", "HF_HUB_", "TORCH_HOME")


def address() -> str | None:
    return os.environ.get("SYNTHTRIAL_RAY") or None


@contextlib.contextmanager
def started(calls: Sequence[Callable[[], None]]) -> Iterator[list[Future[None]]]:
    """A future for each call. Ray repeats a call that is lost with its worker. An error in the block cancels all."""
    ray = _connected(address())
    needs = {"CPU": hardware.threads(), "GPU": int(hardware.device().type == "cuda")}
    nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
    if not any(all(node.get(kind, 0) >= count for kind, count in needs.items()) for node in nodes):
        raise UserError(f"No node of the Ray cluster has what a job needs, {needs}. Lower SYNTHTRIAL_THREADS.")
    remote = ray.remote(num_cpus=needs["CPU"], num_gpus=needs["GPU"], max_retries=RETRIES, max_calls=0)(_on_node)
    tasks = [remote.remote(call, Path.cwd(), _setting()) for call in calls]
    try:
        yield [task.future() for task in tasks]
    except BaseException as error:
        for task in tasks:
            ray.cancel(task, force=True)
        if isinstance(error, ray.exceptions.RayTaskError) and isinstance(error.cause, UserError | OSError):
            raise error.cause from None
        if isinstance(error, ray.exceptions.RayError) and not isinstance(error, ray.exceptions.RayTaskError):
            reason = str(error).splitlines()[0]
            raise UserError(f"Ray gave up on a job: {reason}\nRun again: the work so far is kept.") from None
        raise


@functools.cache
def _connected(address: str) -> Any:
    if not find_spec("ray"):
        raise UserError("SYNTHTRIAL_RAY is set, but Ray is missing. In synthtrial's clone, run: pip install '.[ray]'")
    host, _, port = address.rpartition(":")
    # Ray reads other words as an order to start a cluster, or to use a client that cannot share files.
    if not host or "/" in host or not port.isdecimal():
        raise UserError(f"SYNTHTRIAL_RAY is '{address}'. Set it to the head node's HOST:PORT, or unset it.")
    os.environ.update(QUIET)
    import ray

    settings = {name: value for name, value in os.environ.items() if name.startswith(PASSED_ON)}
    settings |= {"SYNTHTRIAL_THREADS": str(hardware.threads()), "PYTHONPATH": str(fingerprint.OUR_CODE.parent), **QUIET}
    try:
        ray.init(address, runtime_env={"env_vars": settings}, logging_level=logging.ERROR)
    except (ConnectionError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
        raise UserError(
            f"The Ray cluster at {address} cannot be used: {str(error).splitlines()[0]}\n"
            "Run the study on one of its nodes, or unset SYNTHTRIAL_RAY."
        ) from None
    return ray


def _on_node(call: Callable[[], None], study: Path, expected: tuple[object, ...]) -> None:
    if not study.is_dir():
        raise UserError(f"A node of the Ray cluster cannot see {study}. Put the study on a shared file system.")
    if _setting() != expected:  # its results would be filed under another machine's name
        raise UserError(
            "A node of the Ray cluster differs from this one in code, device, bfloat16, threads or libraries: "
            f"{_setting()} against {expected}. Use nodes of one kind, and one Python environment."
        )
    os.chdir(study)
    hardware.configure(hardware.threads())
    call()


def _setting() -> tuple[object, ...]:
    return (str(fingerprint.OUR_CODE), *fingerprint.machine())
