title: Do interpolations of class-specific VAEs improve a classifier of few and unequal images?
source: kather
params:
  runs: 5
  data: {size: 64}
  gen:
    count: 300
    draws: 1
    generators:
      projected: drop
      vae: {method: vae, steps: 500}
  verify: {threshold: 0}
  train:
    models:
      resnet18: drop
      efficientnetv2: {backbone: tf_efficientnetv2_s.in21k_ft_in1k}
      resnet50: {backbone: resnet50.a1_in1k}
    pool: {densenet121: drop, dinov2: drop}
    synthetic_share: pooled
    recipe:
      steps: 60
      batch: 24
      lr: 5e-4
      weight_decay: 0
      label_smoothing: 0
      schedule: plateau
      sampling: natural
      checks: 6
      augmentation: {rotation: 180, zoom: 0, intensity: 0}
  select: {selectors: []}
  stats: {metric: accuracy}
data:
  kather:
    data:
      subset: {03_COMPLEX: 65, 02_STROMA: 91, 01_TUMOR: 165}
paper:
  params:
    data: {size: 224}
    crop: {size: 224}
    gen:
      generators:
        # The paper's 1,000 epochs, for its mean class of about 80 training images.
        vae: {size: 128, width: 512, steps: 3500, batch: 24, lr: 1e-4, beta: 1}
    train:
      recipe: {steps: 400, checks: 20, freeze: 0}
