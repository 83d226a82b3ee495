"""One PCA and one k-means a class, fitted on a run's training images only (iDeComp, section 3.3)."""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA

from synthtrial.compute.jobs import Job, run_jobs
from synthtrial.compute.rows import Rows
from synthtrial.core.columns import LABEL, ROLE, SUBCLASS
from synthtrial.core.design import Design
from synthtrial.core.errors import UserError
from synthtrial.core.files import side_of
from synthtrial.core.seeds import seed_for
from synthtrial.decompose.params import DecomposeParams
from synthtrial.nets.features import View, features_of


def find_subclasses(design: Design, images: Path, params: DecomposeParams, seed: int) -> pd.DataFrame:
    """Each run's training and validation images, with their subclass."""
    parts = [design.part(run, "train", "val") for run in design.runs]
    encoder = params.encoder.sized(side_of(Rows.whole(images)))
    jobs, members = [], []
    for run, features in enumerate(features_of([View(encoder, Rows.of(images, part)) for part in parts])):
        for label, name in enumerate(design.classes):
            own = (parts[run][LABEL] == label).to_numpy()
            members.append(parts[run][own])
            trains = (members[-1][ROLE] == "train").to_numpy()
            arguments = (params, features.take(own), trains, seed_for(seed, "clusters", run, label))
            jobs.append(Job(f"run {run}, class '{name}'", cluster, arguments))
    tables = [
        part.assign(**{SUBCLASS: part[LABEL] * params.subclasses + np.load(out / "clusters.npy")})
        for part, out in zip(members, run_jobs("Clusters", jobs), strict=True)
    ]
    return pd.concat(tables)


def cluster(out: Path, params: DecomposeParams, features: Rows, trains: np.ndarray, seed: int) -> None:
    """A job: `clusters.npy`. Cluster 0 is the largest, so that its number means the same in every run."""
    fitted_on = features[trains]
    if len(np.unique(fitted_on, axis=0)) < params.subclasses:
        raise UserError(
            f"too few distinct training images for {params.subclasses} clusters. Lower decompose.subclasses."
        )
    pca = PCA(params.variance).fit(fitted_on)
    means = KMeans(params.subclasses, n_init=10, random_state=seed).fit(pca.transform(fitted_on))
    rank = np.argsort(np.argsort(-np.bincount(means.labels_), kind="stable"))
    np.save(out / "clusters.npy", rank[means.predict(pca.transform(features[:]))])
