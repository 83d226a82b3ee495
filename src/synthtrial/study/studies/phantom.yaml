title: A study of the phantom. Its fundus images are drawn by a program, so it says nothing about patients.
params:
  runs: 10
  split: {train_cap: 60, folds: none}
  crop:
    method: segment
    segmenter: {size: 64, steps: 100}
  gen:
    count: 60
    generators:
      projected: drop
      morph: {method: morph}
  verify:
    model: {frozen: true, penalty: 10}
  train:
    models:
      resnet18: drop
      linear: {backbone: vit_small_patch14_dinov2.lvd142m, size: 70, frozen: true, penalty: 10}
    pool: {densenet121: drop, dinov2: drop, resnet18: {steps: 80}}
    pool_runs: 2
    real_arms: [half_real]
  select: {selectors: [svm, knn, logistic]}
  stats: {positive: large_cup, family: [augmented], extensions: 0}
data:
  phantom:
    data: {phantom_patients: 500}
