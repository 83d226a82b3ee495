title: Does topping up small subclasses with a conditional GAN's verified images improve on class decomposition alone?
source: kermany
params:
  runs: 4
  data: {size: 64}
  split: {validation_cap: 150}
  decompose: {subclasses: 2}
  gen:
    count: below_mean
    draws: 4
    generators:
      projected: drop
      cdcgan: {method: cdcgan, steps: 2000}
  verify:
    threshold: 1
    recipe: {head_steps: 40, steps: 120, batch: 32}
  train:
    augment: with
    pool: {densenet121: drop, dinov2: drop}
    synthetic_share: pooled
    synthetic_arms: [unverified]
    recipe: {steps: 200, batch: 32, checks: 2}
  select: {selectors: []}
  stats: {family: [augmented, decomposition]}
data:
  kather:
    runs: 5
    data:
      subset: {01_TUMOR: all, 02_STROMA: 400, 03_COMPLEX: 150, 04_LYMPHO: 300, 05_DEBRIS: 200, 06_MUCOSA: 100, 07_ADIPOSE: 250, 08_EMPTY: all}
    train:
      recipe:
        augmentation: {rotation: 180}
paper:
  params:
    runs: 5
    data: {size: 256}
    crop: {size: 256}
    split: {validation: 0.11, validation_cap: null}
    decompose:
      encoder: {backbone: legacy_xception.tf_in1k, size: 150}
    gen:
      generators:
        # 60 epochs of 1,266 images.
        cdcgan: {recipe: paper, choose_by: last, size: 256, width: 1024, latent: 64, steps: 19000, batch: 4, lr: 1e-5, discriminator_lr: 1e-5}
    verify:
      knows: generated
      model: {backbone: legacy_xception.tf_in1k, size: 150}
      recipe: {head_steps: 400, steps: 480, batch: 16, lr: 1e-4, schedule: constant, freeze: 0}
    train:
      models:
        resnet18: drop
        xception: {backbone: legacy_xception.tf_in1k, size: 150}
      recipe: {steps: 4400, checks: 30, freeze: 0}
  data:
    kather:
      gen:
        generators:
          cdcgan: {steps: 12000, batch: 64, lr: 2e-5, discriminator_lr: 2e-5}
      train:
        models:
          xception: {size: 100}
