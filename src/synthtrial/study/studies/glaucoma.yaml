title: Do an autoencoder's perturbed reconstructions improve a glaucoma classifier?
source: acrima
params:
  runs: 5
  data: {size: 224}
  crop:
    size: 144
    segmenter: {steps: 400}
  gen:
    count: same
    draws: 1
    generators:
      projected: drop
      autoencoder: {method: autoencoder, size: 144}
      reconstruction: {method: autoencoder, size: 144, perturbation: 0}
  verify: {threshold: 0}
  train:
    augment: with
    models:
      resnet18: drop
      vit: {backbone: vit_tiny_patch16_224.augreg_in21k_ft_in1k, size: 96}
    pool:
      densenet121: drop
      dinov2: {size: 196}
      resnet18: {size: 96}
    synthetic_share: pooled
    recipe: {steps: 120, weight_decay: 0.06, views: 1, checks: 2}
  select: {selectors: []}
  stats: {metric: auc}
paper:
  params:
    crop:
      size: 224
      segmenter: {backbone: resnet50.a1_in1k, size: 256, width: 256, steps: 2000, batch: 16, lr: 1e-3}
    gen:
      generators:
        autoencoder: {size: 96, width: 64, steps: 200000, batch: 400, lr: 3e-4}
        reconstruction: {size: 96, width: 64, steps: 200000, batch: 400, lr: 3e-4}
    train:
      augment: both
      models:
        vit: {backbone: vit_base_patch16_224.augreg_in21k, size: 224}
      pool:
        dinov2: {size: 224}
        resnet18: {size: 224, lr: 1e-3}
      recipe: {steps: 1000, lr: 6e-4, checks: 10, freeze: 0}
