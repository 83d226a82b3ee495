"""AutoGluon MultiModal's preset for a CPU. It runs in an environment of its own, and imports nothing of ours.

python benchmarks/automl.py TABLE MINUTES     # a table of path, label and role; prints its balanced accuracy
"""

import sys
import tempfile
import time

import pandas as pd
from autogluon.multimodal import MultiModalPredictor

if __name__ == "__main__":
    parts = {role: own[["path", "label"]] for role, own in pd.read_csv(sys.argv[1]).groupby("role")}
    with tempfile.TemporaryDirectory() as scratch:
        predictor = MultiModalPredictor("label", eval_metric="balanced_accuracy", path=f"{scratch}/model")
        start, limit = time.perf_counter(), int(60 * float(sys.argv[2]))
        predictor.fit(parts["train"], presets="medium_quality", tuning_data=parts["val"], time_limit=limit)
        seconds = time.perf_counter() - start
        print(seconds, predictor.evaluate(parts["test"])["balanced_accuracy"])
