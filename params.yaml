# A study of the phantom. Its fundus images are drawn by a program, so it says nothing about patients.
# Keys that are left out have their defaults, which docs/parameters.md of synthtrial lists.
# Add one here, or for one experiment with a plus: dvc exp run -S +split.hold_out=site
runs: 10                            # repeats of the study, each with its own split, generators and models
seed: 0                             # every random choice derives from this

data:                               # where the images are, and how to read them
  source: phantom                   # folder, zip, tar, table, .npz, URL, a public set's name, or phantom (drawn)
  size: 128                         # side of the stored square images, in pixels
  fit: stretch                      # how other shapes become square: stretch, or pad with black
  window: null                      # the window for CT: a name such as lung, or [centre, width] in Hounsfield units
  phantom_patients: 500             # drawn patients in the phantom, two eyes each

split:                              # training, validation and test images, by patient
  train_cap: 60                     # train on this many images a class, such as 60; null uses all
  validation: 0.2                   # share of the images outside test that validate
  folds: none                       # with no test set; auto is 5, or runs if 3 or 4; none tests all that train_cap leaves

stats:                              # the verdict; fix these before the first run
  metric: balanced_accuracy         # the primary metric: balanced_accuracy, accuracy or auc
  margin: 0.02                      # no_difference needs the interval within this (0.02 is 2 points)
  positive: large_cup               # the class that sensitivity is about; null: only if the names say it
  alpha: 0.05                       # accepted chance of any false helps or harms in the family
  family: [augmented]               # kinds that get a verdict; others: extra, decomposition, selection, selector
  extensions: 0                     # times that `synthtrial extend` has added runs; null if it never will

crop:                               # the region of interest
  method: segment                   # none, margin, or segment: a square around the region that DeepLabV3+ finds
  size: 64                          # side of the images in the rest of the study, in pixels
  segmenter:                        # for segment: the DeepLabV3+
    size: 64                        # side that it sees, in pixels; a multiple of 16
    steps: 100                      # optimiser steps

gen:                                # synthetic images
  count: 60                         # images a class; or same (as real), even (up to the largest), below_mean (small ones only)
  seed_size: all                    # real images a class that a generator may see, or all
  generators:                       # the generators on trial, each under a name of your choice
    morph:
      method: morph                 # projected, pretrained, morph, swap, dcgan, cdcgan, vae, autoencoder, python, folder, placebo
  seed_from: train                  # train, or validation first: then only selectors use the images, and no arm does
  draws: 2                          # most candidates drawn for each image that the verifier is to accept
  encoder: {}                       # the network behind the FID or IS that chooses a checkpoint

train:                              # the arms and the pool
  models:                           # the models that every arm trains; an arm is their soft vote
    linear:
      backbone: vit_small_patch14_dinov2.lvd142m # a timm name, torchvision:NAME, hf-hub:REPOSITORY or local-dir:FOLDER; random: skips the weights
      size: 70                      # side that it sees, in pixels; null is the study's crop.size
      frozen: true                  # true: a linear head on features computed once; false: fine-tuned
      penalty: 10.0                 # if frozen: fit the head to its optimum with this L2 penalty; null trains it in steps
  recipe:                           # how every model is trained
    steps: 120                      # optimiser steps, the same for every arm
    batch: 16                       # images a step
    lr: auto                        # peak learning rate; auto is 1e-3 with batch norm and 1e-4 without
    augmentation:                   # classical augmentation, in the arms that have it
      rotation: 12.0                # largest rotation in degrees; auto is 12, or 180 if neither images nor classes have an up
      mirror: auto                  # swap left and right; auto does, unless the classes differ by side
  augment: both                     # arms with classical augmentation, without it, or both
  synthetic_share: 0.25             # share of a batch that is synthetic; pooled is their share of each class's images
  pool:                             # further members, trained on augmented real images
    resnet18:
      backbone: resnet18.a1_in1k    # a timm name, torchvision:NAME, hf-hub:REPOSITORY or local-dir:FOLDER; random: skips the weights
      frozen: false                 # true: a linear head on features computed once; false: fine-tuned
      steps: 80                     # its own steps; null takes the recipe's
  trials: 1                         # trainings of each arm's models; validation chooses one in each run
  real_arms: [half_real]            # further arms: half_real, class_weights, oversampling, downsampling, tuned_threshold
  synthetic_timing: mixed           # mixed into every batch, or first: that share of the steps, before any real image
  synthetic_keep: accepted          # the images used: accepted, hard (least sure, yet recognised) or diverse
  synthetic_arms: []                # further arms: synthetic_only, unverified
  pool_runs: 2                      # the first runs that train the pool and the model; null: all
  race: {}                          # which members get the pool's time, and which images they end on

verify:                             # accepting and measuring synthetic images
  threshold: 0.8                    # lowest confidence accepted, as a share of real images' mean; 0 accepts all
  model:                            # the verifier
    frozen: true                    # true: a linear head on features computed once; false: fine-tuned
    penalty: 10.0                   # if frozen: fit the head to its optimum with this L2 penalty; null trains it in steps

select:                             # picking a pool member for each image
  selectors: [svm, knn, logistic]   # the models that learn whom to trust, also deep; [] for none
  max_images: 200                   # most real, and most synthetic, images a class that a selector learns from

decompose:                          # subclasses
  subclasses: 1                     # clusters a class; 1 switches decomposition off

ship:                               # the saved model
  threshold: null                   # label as ship.positive above this probability; null: the likeliest class
  positive: null                    # the class whose probability ship.threshold is about

report:                             # the report and the manuscript
  class_names: {}                   # readable names for the report, such as {mel: melanoma}
