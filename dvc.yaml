# A stage's params and deps are exactly what it reads, code included (tests/promises/test_dependencies.py).
# Two kinds of entry stand for something else: inputs/* link to the files that parameters name, and a `passed` file
# never changes and only makes a check run first.
vars: [inputs/watch.yaml]

stages:
  # A stage only in studies whose inputs are folders. It stands first, so that it runs first.
  watch:
    foreach: ${watched}
    do:
      cmd: python -m stages.watch
      always_changed: true

  check_params:
    cmd: python -m stages.check_params
    params:
      - params.yaml:
    deps:
      - stages/check_params.py
      - src/synthtrial/study
      - src/synthtrial/core
      - src/synthtrial/compute
      - src/synthtrial/nets
      - src/synthtrial/data
      - src/synthtrial/crop/params.py
      - src/synthtrial/split/params.py
      - src/synthtrial/decompose/params.py
      - src/synthtrial/gen
      - src/synthtrial/verify/params.py
      - src/synthtrial/train/params.py
      - src/synthtrial/select/params.py
      - src/synthtrial/stats/params.py
      - src/synthtrial/model/params.py
      - src/synthtrial/report/params.py
      - src/synthtrial/outputs/checks.py
      - src/synthtrial/outputs/files.py
      - src/synthtrial/outputs/generate.py
      - src/synthtrial/outputs/methods.py
      - src/synthtrial/outputs/readers.py
      - src/synthtrial/outputs/train.py
      - src/synthtrial/outputs/verify.py
    outs:
      - data/check_params/params.json
      # Persisting keeps DVC from restoring this stage from its run cache, which would not renew the links.
      - data/check_params/passed:
          persist: true

  fetch:
    cmd: python -m stages.fetch
    params: [data]
    deps:
      - data/check_params/passed
      - inputs/data.source
      - inputs/data.labels
      - inputs/data.images
      - inputs/data.external
      - inputs/data.masks
      - inputs/data.exclude
      - stages/fetch.py
      - src/synthtrial/data
      - src/synthtrial/outputs/fetch.py
      - src/synthtrial/outputs/files.py
      - src/synthtrial/core
    outs:
      - data/fetch
      - metrics/audit.json:
          cache: false

  crop:
    cmd: python -m stages.crop
    params: [crop, seed]
    deps:
      - data/fetch
      - inputs/crop.segmenter
      - stages/crop.py
      - src/synthtrial/crop
      - src/synthtrial/nets
      - src/synthtrial/compute
      - src/synthtrial/core
      - src/synthtrial/outputs/crop.py
      - src/synthtrial/outputs/fetch.py
      - src/synthtrial/outputs/files.py
    outs: [data/crop]

  split:
    cmd: python -m stages.split
    params: [split, runs, seed]
    deps:
      - data/fetch/manifest.parquet
      - data/fetch/images.npy
      - data/crop/segmenter_images.json
      - stages/split.py
      - src/synthtrial/split
      - src/synthtrial/core
      - src/synthtrial/outputs/crop.py
      - src/synthtrial/outputs/fetch.py
      - src/synthtrial/outputs/files.py
      - src/synthtrial/outputs/split.py
    outs: [data/split]

  check_design:
    cmd: python -m stages.check_design
    params: [gen.seed_size, gen.seed_from, gen.generators, stats, ship]
    deps:
      - data/fetch/audit.json
      - data/split/roles.parquet
      - data/split/classes.json
      - data/split/columns.json
      - stages/check_design.py
      - src/synthtrial/gen/params.py
      - src/synthtrial/gen/quota.py
      - src/synthtrial/nets/params.py
      - src/synthtrial/stats/params.py
      - src/synthtrial/model/params.py
      - src/synthtrial/core
      - src/synthtrial/outputs/checks.py
      - src/synthtrial/outputs/fetch.py
      - src/synthtrial/outputs/files.py
      - src/synthtrial/outputs/split.py
    outs: [data/check_design]

  first_look:
    cmd: python -m stages.first_look
    params: [train.models, crop, data.size, data.fit, data.window]
    deps:
      - data/check_design/passed
      - data/fetch/audit.json
      - data/crop
      - data/split/roles.parquet
      - data/split/classes.json
      - inputs/weights.train.models
      - stages/first_look.py
      - src/synthtrial/model
      - src/synthtrial/train/quick.py
      - src/synthtrial/select
      - src/synthtrial/data/decoding/params.py
      - src/synthtrial/crop
      - src/synthtrial/nets
      - src/synthtrial/compute
      - src/synthtrial/core
      - src/synthtrial/outputs/crop.py
      - src/synthtrial/outputs/fetch.py
      - src/synthtrial/outputs/files.py
      - src/synthtrial/outputs/first_look.py
      - src/synthtrial/outputs/methods.py
      - src/synthtrial/outputs/select.py
      - src/synthtrial/outputs/split.py
    outs: [data/first_look, models/first]

  decompose:
    cmd: python -m stages.decompose
    params: [decompose, seed]
    deps:
      - data/check_design/passed
      - data/crop/images.npy
      - data/split/roles.parquet
      - data/split/classes.json
      - inputs/weights.decompose
      - stages/decompose.py
      - src/synthtrial/decompose
      - src/synthtrial/nets
      - src/synthtrial/compute
      - src/synthtrial/core
      - src/synthtrial/outputs/crop.py
      - src/synthtrial/outputs/decompose.py
      - src/synthtrial/outputs/files.py
      - src/synthtrial/outputs/split.py
    outs: [data/decompose]

  generate:
    foreach: ${gen.generators}
    do:
      cmd: python -m stages.generate ${key}
      params:
        - gen.generators.${key}
        - gen.seed_size
        - gen.seed_from
        - gen.count
        - gen.draws
        - gen.encoder
        - seed
      deps:
        - data/fetch/audit.json
        - data/fetch/images.npy
        - data/crop/images.npy
        - data/split/roles.parquet
        - data/split/classes.json
        - data/decompose/subclasses.parquet
        - inputs/gen.${key}
        - inputs/weights.gen
        - stages/generate.py
        - src/synthtrial/gen
        - src/synthtrial/data
        - src/synthtrial/quality/copies.py
        - src/synthtrial/quality/detail.py
        - src/synthtrial/quality/matching.py
        - src/synthtrial/fidelity
        - src/synthtrial/nets
        - src/synthtrial/compute
        - src/synthtrial/core
        - src/synthtrial/outputs/crop.py
        - src/synthtrial/outputs/decompose.py
        - src/synthtrial/outputs/fetch.py
        - src/synthtrial/outputs/files.py
        - src/synthtrial/outputs/generate.py
        - src/synthtrial/outputs/split.py
        - src/synthtrial/outputs/verify.py
      outs:
        - data/generate/${key}

  verify:
    foreach: ${gen.generators}
    do:
      cmd: python -m stages.verify ${key}
      params: [verify, seed]
      deps:
        - data/crop/images.npy
        - data/split/roles.parquet
        - data/split/classes.json
        - data/decompose/subclasses.parquet
        - data/generate/${key}
        - inputs/weights.verify
        - stages/verify.py
        - src/synthtrial/verify
        - src/synthtrial/quality
        - src/synthtrial/fidelity
        - src/synthtrial/nets
        - src/synthtrial/compute
        - src/synthtrial/core
        - src/synthtrial/outputs/crop.py
        - src/synthtrial/outputs/decompose.py
        - src/synthtrial/outputs/files.py
        - src/synthtrial/outputs/generate.py
        - src/synthtrial/outputs/split.py
        - src/synthtrial/outputs/verify.py
      outs:
        - data/verify/${key}

  train_real:
    cmd: python -m stages.train_real
    params: [train.models, train.augment, train.recipe, train.trials, train.real_arms, seed]
    deps:
      - data/crop/images.npy
      - data/split/roles.parquet
      - data/split/classes.json
      - data/decompose/subclasses.parquet
      - inputs/weights.train.models
      - stages/train_real.py
      - src/synthtrial/train
      - src/synthtrial/nets
      - src/synthtrial/compute
      - src/synthtrial/core
      - src/synthtrial/outputs/crop.py
      - src/synthtrial/outputs/decompose.py
      - src/synthtrial/outputs/files.py
      - src/synthtrial/outputs/generate.py
      - src/synthtrial/outputs/methods.py
      - src/synthtrial/outputs/split.py
      - src/synthtrial/outputs/train.py
      - src/synthtrial/outputs/verify.py
    outs: [data/train/real]

  train:
    foreach: ${gen.generators}
    do:
      cmd: python -m stages.train ${key}
      params:
        - train.models
        - train.augment
        - train.recipe
        - train.trials
        - train.synthetic_share
        - train.synthetic_timing
        - train.synthetic_keep
        - train.synthetic_arms
        - seed
      deps:
        - data/crop/images.npy
        - data/split/roles.parquet
        - data/split/classes.json
        - data/decompose/subclasses.parquet
        - data/generate/${key}/images.npy
        - data/generate/${key}/summary.json
        - data/verify/${key}/verified.parquet
        - inputs/weights.train.models
        - stages/train.py
        - src/synthtrial/train
        - src/synthtrial/nets
        - src/synthtrial/compute
        - src/synthtrial/core
        - src/synthtrial/outputs/crop.py
        - src/synthtrial/outputs/decompose.py
        - src/synthtrial/outputs/files.py
        - src/synthtrial/outputs/generate.py
        - src/synthtrial/outputs/methods.py
        - src/synthtrial/outputs/split.py
        - src/synthtrial/outputs/train.py
        - src/synthtrial/outputs/verify.py
      outs:
        - data/train/synthetic/${key}

  verdict:
    cmd: python -m stages.verdict
    params: [stats, gen.generators]
    deps:
      - data/fetch/audit.json
      - data/crop/images.npy
      - data/split/roles.parquet
      - data/split/classes.json
      - data/split/test_labels.parquet
      - data/train/real
      - data/train/synthetic
      - stages/verdict.py
      - src/synthtrial/select/arms.py
      - src/synthtrial/select/calibration.py
      - src/synthtrial/select/systems.py
      - src/synthtrial/stats
      - src/synthtrial/wording
      - src/synthtrial/nets/fitted.py
      - src/synthtrial/nets/params.py
      - src/synthtrial/compute/rows.py
      - src/synthtrial/core
      - src/synthtrial/outputs/crop.py
      - src/synthtrial/outputs/fetch.py
      - src/synthtrial/outputs/files.py
      - src/synthtrial/outputs/methods.py
      - src/synthtrial/outputs/select.py
      - src/synthtrial/outputs/split.py
      - src/synthtrial/outputs/stats.py
      - src/synthtrial/outputs/train.py
    outs: [data/verdict]

  # It stands after the verdict, which then does not wait for it.
  train_pool:
    cmd: python -m stages.train_pool
    params: [train.pool, train.pool_runs, train.race, train.recipe, seed]
    deps:
      - data/check_design/passed
      - data/crop/images.npy
      - data/split/roles.parquet
      - data/split/classes.json
      - inputs/weights.train.pool
      - stages/train_pool.py
      - src/synthtrial/train
      - src/synthtrial/nets
      - src/synthtrial/compute
      - src/synthtrial/core
      - src/synthtrial/outputs/crop.py
      - src/synthtrial/outputs/files.py
      - src/synthtrial/outputs/generate.py
      - src/synthtrial/outputs/methods.py
      - src/synthtrial/outputs/split.py
      - src/synthtrial/outputs/train.py
      - src/synthtrial/outputs/verify.py
    outs: [data/train/pool]

  select:
    cmd: python -m stages.select
    params: [select, train.pool_runs, gen.generators, seed]
    deps:
      - data/crop/images.npy
      - data/split/roles.parquet
      - data/split/classes.json
      - data/generate
      - data/verify
      - data/train
      - inputs/weights.select
      - stages/select.py
      - src/synthtrial/select
      - src/synthtrial/nets
      - src/synthtrial/compute
      - src/synthtrial/core
      - src/synthtrial/outputs/crop.py
      - src/synthtrial/outputs/files.py
      - src/synthtrial/outputs/generate.py
      - src/synthtrial/outputs/methods.py
      - src/synthtrial/outputs/select.py
      - src/synthtrial/outputs/split.py
      - src/synthtrial/outputs/train.py
      - src/synthtrial/outputs/verify.py
    outs: [data/select]

  stat_test:
    cmd: python -m stages.stat_test
    params: [stats]
    deps:
      - data/select/predictions.parquet
      - data/select/methods.json
      - data/select/comparisons.json
      - data/split/test_labels.parquet
      - data/fetch/audit.json
      - stages/stat_test.py
      - src/synthtrial/stats
      - src/synthtrial/wording
      - src/synthtrial/core
      - src/synthtrial/outputs/fetch.py
      - src/synthtrial/outputs/files.py
      - src/synthtrial/outputs/methods.py
      - src/synthtrial/outputs/select.py
      - src/synthtrial/outputs/split.py
      - src/synthtrial/outputs/stats.py
    outs:
      - data/stats
      - metrics/plots:
          cache: false
    metrics:
      - metrics/verdict.json:
          cache: false

  ship:
    cmd: python -m stages.ship
    params: [ship, crop, data.size, data.fit, data.window]
    deps:
      - data/fetch/audit.json
      - data/crop
      - data/split/roles.parquet
      - data/split/classes.json
      - data/split/summary.json
      - data/train
      - data/select
      - data/stats/verdict.json
      - data/stats/scores.parquet
      - data/stats/predictions.parquet
      - stages/ship.py
      - src/synthtrial/model
      - src/synthtrial/wording
      - src/synthtrial/select
      - src/synthtrial/data
      - src/synthtrial/crop
      - src/synthtrial/nets
      - src/synthtrial/compute
      - src/synthtrial/core
      - src/synthtrial/outputs/crop.py
      - src/synthtrial/outputs/fetch.py
      - src/synthtrial/outputs/files.py
      - src/synthtrial/outputs/methods.py
      - src/synthtrial/outputs/select.py
      - src/synthtrial/outputs/ship.py
      - src/synthtrial/outputs/split.py
      - src/synthtrial/outputs/stats.py
      - src/synthtrial/outputs/train.py
    outs: [models/best, data/ship]

  report:
    cmd: python -m stages.report
    params: [report]
    deps:
      - data/check_params/params.json
      - data/fetch/audit.json
      - data/fetch/manifest.parquet
      - data/fetch/images.npy
      - data/crop/images.npy
      - data/crop/boxes.parquet
      - data/crop/summary.json
      - data/split/roles.parquet
      - data/split/classes.json
      - data/split/summary.json
      - data/first_look
      - data/decompose/subclasses.parquet
      - data/generate
      - data/verify
      - data/train
      - data/select/methods.json
      - data/select/best.json
      - data/select/picks.parquet
      - data/select/sources.parquet
      - data/select/validation.parquet
      - data/stats
      - data/ship
      - inputs/readers
      - stages/report.py
      - src/synthtrial/report
      - src/synthtrial/readers
      - src/synthtrial/quality/intervals.py
      - src/synthtrial/wording
      - src/synthtrial/crop/params.py
      - src/synthtrial/split/params.py
      - src/synthtrial/decompose/params.py
      - src/synthtrial/gen/params.py
      - src/synthtrial/verify/params.py
      - src/synthtrial/train/params.py
      - src/synthtrial/select/params.py
      - src/synthtrial/nets/params.py
      - src/synthtrial/core
      - src/synthtrial/outputs/checks.py
      - src/synthtrial/outputs/crop.py
      - src/synthtrial/outputs/decompose.py
      - src/synthtrial/outputs/fetch.py
      - src/synthtrial/outputs/files.py
      - src/synthtrial/outputs/first_look.py
      - src/synthtrial/outputs/generate.py
      - src/synthtrial/outputs/methods.py
      - src/synthtrial/outputs/readers.py
      - src/synthtrial/outputs/select.py
      - src/synthtrial/outputs/ship.py
      - src/synthtrial/outputs/split.py
      - src/synthtrial/outputs/stats.py
      - src/synthtrial/outputs/train.py
      - src/synthtrial/outputs/verify.py
    outs:
      - report
      - metrics/curves.csv:
          cache: false
    metrics:
      - metrics/report.json:
          cache: false

# For `dvc plots diff`: a panel for each method, a line for each revision.
plots:
  - metrics/plots/roc.csv:
      template: src/synthtrial/report/templates/by_method.json
      title: ROC curves
      x: fpr
      y: tpr
      x_label: 1 - specificity
      y_label: sensitivity
  - metrics/plots/calibration.csv:
      template: src/synthtrial/report/templates/by_method.json
      title: Calibration
      x: predicted
      y: observed
  - metrics/plots/runs.csv:
      template: src/synthtrial/report/templates/by_method.json
      title: The primary metric in each run
      x: run
      y: score
  - metrics/curves.csv:
      template: src/synthtrial/report/templates/by_method.json
      title: Validation loss
      x: step
      y: loss
