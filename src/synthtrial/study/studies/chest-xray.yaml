title: Do a DCGAN's images improve a pneumonia classifier? Kermany's chest X-rays, scored on their official test set.
source: kermany
params:
  runs: 3
  data: {size: 224}
  crop: {method: margin, size: 128}
  gen:
    count: 500
    generators:
      dcgan: {method: dcgan, size: 128, steps: 1500}
  train:
    recipe: {steps: 300, batch: 32}
