title: The glaucoma paper's curve, one point of it. Sweep split.train_share for the others.
extends: glaucoma
params:
  gen:
    generators: {reconstruction: drop}
  train:
    pool: {dinov2: drop, resnet18: drop}
    models:
      vit: {frozen: true, size: 144}
    real_arms: [class_weights, downsampling]
    recipe: {steps: 300, views: 2, sampling: natural}
data:
  acrima:
    data:
      # One in ten, as in the paper's REFUGE2.
      subset: {glaucoma: 34, normal: all}
paper:
  params:
    gen:
      generators: {reconstruction: drop}
    train:
      augment: with
      models:
        vit: {frozen: false}
      pool: {dinov2: drop, resnet18: drop}
