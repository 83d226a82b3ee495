import re
import sys
from importlib.metadata import packages_distributions

from synthtrial.compute import fingerprint

PLUMBING = {"filelock", "pyarrow", "pydantic", "ray", "safetensors", "threadpoolctl"}


def test_every_library_that_a_job_computes_with_is_part_of_its_name():
    packages = ("compute", "crop", "decompose", "fidelity", "gen", "nets", "quality", "select", "train", "verify")
    source = "\n".join(file.read_text() for name in packages for file in (fingerprint.OUR_CODE / name).rglob("*.py"))
    found = re.findall(r"^ *(?:from (\w+)[\w.]* import |import (\w+))", source, re.MULTILINE)
    modules = {"".join(names) for names in found} - sys.stdlib_module_names - PLUMBING - {"synthtrial"}
    installed = packages_distributions()
    assert {installed[module][0].lower().replace("_", "-") for module in modules} <= set(fingerprint.LIBRARIES)
