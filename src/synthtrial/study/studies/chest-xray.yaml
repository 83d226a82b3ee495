title: Do a DCGAN's images improve a pneumonia classifier? Kermany's chest X-rays, scored on their official test set.
source: kermany
params:
  runs: 4
  data: {size: 224}
  crop: {method: margin, size: 128}
  split: {validation_cap: 200}
  gen:
    count: 400
    generators:
      projected: drop
      dcgan: {method: dcgan, size: 128, steps: 1500}
  verify:
    recipe: {steps: 120}
  train:
    recipe: {steps: 800, checks: 2}
    pool:
      dinov2: drop
      densenet121: drop
      resnet18_all_layers: {batch: 32, freeze: 0}
  select:
    labellings: [conf, rand, copy]
    max_images: 150
