import os

import pytest
from filelock import FileLock

os.environ.setdefault("SYNTHTRIAL_THREADS", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("DVC_NO_ANALYTICS", "1")
os.environ.pop("SYNTHTRIAL_CACHE", None)


@pytest.fixture(scope="session", autouse=True)
def autograd_without_threads():
    """An ONNX export leaves a fake CUDA device. A first backward pass after it starts a thread that bars all forks."""
    import torch

    if not torch.cuda.is_available():
        torch.ones(1, requires_grad=True).backward()


@pytest.fixture(scope="session")
def once(tmp_path_factory):
    """A folder that `fill` makes once for all of pytest's workers. Tests only read it."""
    root = tmp_path_factory.getbasetemp()
    root = root.parent if "PYTEST_XDIST_WORKER" in os.environ else root

    def made(name, fill):
        with FileLock(root / f"{name}.lock"):
            if not (done := root / f"{name}.done").exists():
                (root / name).mkdir(exist_ok=True)
                fill(root / name)
                done.touch()
        return root / name

    return made


def _study(*changes):
    from tests.pipeline import run
    from tests.tiny import make_study

    return lambda folder: run(make_study(folder, *changes))


@pytest.fixture(scope="session")
def export(once):
    from tests.tiny import write_export

    return once("export", write_export)


@pytest.fixture(scope="session")
def finished_study(once, export):
    """A tiny study that has been through every stage. Its class and file names are hostile."""
    changes = {"data": {"source": str(export)}, "crop": {"method": "segment"}, "stats": {"subgroups": ["site"]}}
    return once("finished", _study(changes))


@pytest.fixture(scope="session")
def scarce_study(once):
    """The default design, tiny, with a placebo on trial. Its stripes are faint enough to be missed."""
    from tests.tiny import SCARCE, write_stripes

    return once("scarce", _study({"data": {"source": str(once("stripes", write_stripes))}}, SCARCE))


@pytest.fixture(scope="session")
def full_study(once, export):
    """Like `finished_study`, with every optional part that is fitted or chosen switched on."""
    from tests.tiny import EVERYTHING

    return once("full", _study({"data": {"source": str(export)}}, EVERYTHING))


@pytest.fixture(scope="session")
def volume_study(tmp_path_factory):
    """A tiny study of volumes that has been through every stage, with its source in `scans` beside it. Read-only."""
    from tests.drawn_scans import VOLUMES, write_scans
    from tests.pipeline import run
    from tests.tiny import make_study

    folder = tmp_path_factory.mktemp("volumes")
    source = write_scans(folder / "scans", 30, tested=10, shape=(12, 24, 24))
    return run(make_study(folder / "study", VOLUMES, {"data": {"source": str(source)}}))
