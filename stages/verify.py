"""Accept or reject one generator's candidates, and measure the accepted images."""

from pathlib import Path

import pandas as pd

from synthtrial.core import params
from synthtrial.core.design import Design
from synthtrial.core.files import read_json
from synthtrial.core.stage import run_stage
from synthtrial.verify.leaks import refuse_test_copies
from synthtrial.verify.measuring import measure
from synthtrial.verify.params import VerifyParams
from synthtrial.verify.verifier import verify


def main(generator: str) -> None:
    design = Design.load(Path("data/split"), Path("data/decompose/subclasses.parquet"))
    images, made, out = Path("data/crop/images.npy"), Path("data/generate", generator), Path("data/verify", generator)
    settings, seed = params.read("verify", VerifyParams), params.read("seed", int)
    candidates, real = (pd.read_parquet(made / f"{name}.parquet") for name in ("candidates", "real"))
    if read_json(made / "summary.json")["made_elsewhere"]:
        refuse_test_copies(design, images, made / "images.npy")
    verified, acceptance = verify(design, images, candidates, made / "images.npy", settings, seed)
    out.mkdir(parents=True, exist_ok=True)
    verified.to_parquet(out / "verified.parquet", index=False)
    acceptance.to_parquet(out / "acceptance.parquet", index=False)
    measure(images, real, made / "images.npy", verified, settings.encoder, out)


if __name__ == "__main__":
    run_stage(main)
