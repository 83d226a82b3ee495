# A study of the phantom. Its fundus images are drawn by a program, so it says nothing about patients.
runs: 3                             # repeats of the study, each with its own split, generators and models
seed: 0                             # every random choice derives from this

data:                               # where the images are, and how to read them
  size: 128                         # side of the stored square images, in pixels
  fit: stretch                      # how other shapes become square: stretch, or pad with black
  window: null                      # the window for CT: a name such as lung, or [centre, width] in Hounsfield units
  source: phantom                   # folder, zip, tar, table, .npz, URL, a public set's name, or phantom (drawn)
  checksum: null                    # sha256:... or md5:... of the source file; a URL needs one
  labels: null                      # CSV, TSV or xlsx table with a path and a label for each image
  path_column: null                 # the table's column of image files; null finds the usual names
  label_column: null                # the table's column of classes; null finds the usual names
  patient_column: null              # the table's column of patients; null finds the usual names
  split_column: null                # the table's column of train/val/test; null finds the usual names
  mask_column: null                 # the table's column of mask files; null finds the usual names
  site_column: null                 # the table's column of hospitals; null finds the usual names
  label_pattern: null               # label in the file name: a regex such as _(benign|malignant), or class: regex
  patient_pattern: null             # regex for the patient in a file's path; null looks for one, none does not
  given_split: keep                 # keep the source's own train/val/test split, or ignore it and pool the images
  external: null                    # folder or archive with a test set from elsewhere, scored apart
  masks: null                       # folder or archive with other images and their masks, for the segmenter
  exclude: null                     # text file that lists images to leave out, one a line
  skip_unreadable: false            # leave out and list corrupt or missing files, instead of stopping
  subset: null                      # keep only these classes, as class: a number of images drawn at random, or all
  phantom_patients: 150             # drawn patients in the phantom, two eyes each

crop:                               # the region of interest
  method: segment                   # none, margin, or segment: a square around the region that DeepLabV3+ finds
  size: 64                          # side of the images in the rest of the study, in pixels
  margin: 0.075                     # for margin: share cut from each of the four edges
  scale: 1.6                        # for segment: side of the square, in diameters of the region
  segmenter:                        # for segment: the DeepLabV3+
    weights: null                   # a segmenter.safetensors from another study; null trains one
    backbone: resnet18.a1_in1k      # timm encoder of DeepLabV3+; random:NAME is not pretrained
    size: 96                        # side that it sees, in pixels; a multiple of 16
    width: 64                       # channels of the decoder
    steps: 150                      # optimiser steps
    batch: 8                        # images a step
    lr: 0.003                       # peak learning rate
    reserve: 0.2                    # with folds and no data.masks: share of patients it learns from, never tested

split:                              # training, validation and test images, by patient
  folds: auto                       # folds when no test set is given; auto is 5, or as many as runs if that is 3 or 4
  hold_out: null                    # a column such as site: each run tests on one of its values
  validation: 0.2                   # share of the images outside test that validate
  validation_cap: 250               # most validation images a class; null for no cap
  reserve: 0                        # further images a class for choosing systems, which never join a seed set
  shared: false                     # with a given test set: runs share one split and one pool, and differ in seed sets
  train_cap: null                   # most training images a class, for scarce-data studies
  train_share: 1.0                  # share of each class's training images that is used
  test_cap: null                    # most test images a class; null scores them all
  balance_train: false              # leave out training images until the classes are equal
  balance_test: false               # leave out test images until the classes are equal

decompose:                          # subclasses
  subclasses: 1                     # clusters a class; 1 switches decomposition off
  variance: 0.95                    # share of the features' variance that PCA keeps
  encoder:                          # the network whose features are clustered
    backbone: resnet18.a1_in1k      # a timm name or torchvision:NAME; the prefix random: skips pretrained weights
    size: null                      # side that it sees, in pixels; null is the study's crop.size

gen:                                # synthetic images
  seed_size: all                    # real images a class that a generator may see, or all
  seed_from: train                  # train, or validation first: then only selectors use the images, and no arm does
  count: 200                        # images a class; or same (as real), even (up to the largest), below_mean (small ones only)
  draws: 2                          # most candidates drawn for each image that the verifier is to accept
  encoder:                          # the network behind the FID or IS that chooses a checkpoint
    backbone: resnet18.a1_in1k      # a timm name or torchvision:NAME; the prefix random: skips pretrained weights
    size: null                      # side that it sees, in pixels; null is the study's crop.size
  generators:                       # the generators on trial, each under a name of your choice
    projected:                      # its name in results
      method: projected             # projected, diffusion, morph, dcgan, cdcgan, vae, autoencoder, folder
      count: null                   # its own number of images; null takes gen.count
      choose_by: fid                # the checkpoint kept: best by fid (against held-out real images), is or verifier; or last
      checks: 3                     # checkpoints to choose from
      cnn: resnet18.tv_in1k         # a timm CNN whose features are judged, or null
      transformer: vit_tiny_patch16_224.augreg_in21k_ft_in1k # a timm transformer whose features are judged, or null
      size: 64                      # side that it draws, a power of two; images are then resized to crop.size
      width: 96                     # channels of the widest layer
      steps: 500                    # steps of each of the two networks, for all classes together
      batch: 8                      # real images a step
      lr: 0.0015                    # the generator's learning rate
      discriminator_lr: 0.002       # the discriminator's learning rate

verify:                             # accepting and measuring synthetic images
  threshold: 0.8                    # lowest confidence accepted, as a share of real images' mean; 0 accepts all
  knows: all                        # the subclasses that the verifier learns: all, or only the generated ones, as in iDeComp
  model:                            # the verifier
    backbone: resnet18.a1_in1k      # a timm name or torchvision:NAME; the prefix random: skips pretrained weights
    size: null                      # side that it sees, in pixels; null is the study's crop.size
    frozen: false                   # true: a linear head on features computed once; false: fine-tuned
    steps: null                     # its own steps; null takes the recipe's
    batch: null                     # its own batch; null takes the recipe's
    freeze: null                    # its own share of fixed weights; null takes the recipe's
    lr: null                        # its own learning rate; null takes the recipe's or, if frozen, auto
  recipe:                           # how the verifier is trained
    steps: 80                       # optimiser steps, the same for every arm
    batch: 16                       # images a step
    lr: auto                        # peak learning rate; auto is 1e-3 with batch norm and 1e-4 without
    head_lr: null                   # the new last layer's own learning rate while fine-tuning; null takes lr
    weight_decay: 0.05              # weight decay of AdamW
    label_smoothing: 0.1            # share of each label spread over all classes
    schedule: one_cycle             # one_cycle, constant, or plateau: a tenth of the rate when validation stalls
    freeze: 0.07                    # share of pretrained weights, from the input on, left fixed
    head_steps: 0                   # steps on the new last layer alone, before the others
    sampling: balanced              # balanced: classes equally often in batches; natural: as in the data
    checks: 1                       # validation checks; the weights of the best one are kept
    snapshots: 0                    # evenly spaced copies of the weights to keep, for select.snapshot
    average_views: false            # augmented networks answer with their mean over mirrored and turned views of an image
    views: 3                        # augmented views of each image, for heads on frozen features
    augmentation:                   # classical augmentation, in the arms that have it
      rotation: 12.0                # largest rotation in degrees; auto is 12, or 180 if the training images have no up
      zoom: 0.25                    # largest change of scale; aspect and shift follow it
      mirror: true                  # swap left and right
      intensity: 1.0                # strength of gamma, contrast, colour, sharpness and noise
      stain: 0.0                    # strength of changes in stain or pigment, for colour images
  encoder:                          # the network behind the quality figures
    backbone: resnet18.a1_in1k      # a timm name or torchvision:NAME; the prefix random: skips pretrained weights
    size: null                      # side that it sees, in pixels; null is the study's crop.size

train:                              # the arms and the pool
  recipe:                           # how every model is trained
    steps: 120                      # optimiser steps, the same for every arm
    batch: 16                       # images a step
    lr: auto                        # peak learning rate; auto is 1e-3 with batch norm and 1e-4 without
    head_lr: null                   # the new last layer's own learning rate while fine-tuning; null takes lr
    weight_decay: 0.05              # weight decay of AdamW
    label_smoothing: 0.1            # share of each label spread over all classes
    schedule: one_cycle             # one_cycle, constant, or plateau: a tenth of the rate when validation stalls
    freeze: 0.07                    # share of pretrained weights, from the input on, left fixed
    head_steps: 0                   # steps on the new last layer alone, before the others
    sampling: balanced              # balanced: classes equally often in batches; natural: as in the data
    checks: 3                       # validation checks; the weights of the best one are kept
    snapshots: 0                    # evenly spaced copies of the weights to keep, for select.snapshot
    average_views: false            # augmented networks answer with their mean over mirrored and turned views of an image
    views: 3                        # augmented views of each image, for heads on frozen features
    augmentation:                   # classical augmentation, in the arms that have it
      rotation: 12.0                # largest rotation in degrees; auto is 12, or 180 if the training images have no up
      zoom: 0.25                    # largest change of scale; aspect and shift follow it
      mirror: true                  # swap left and right
      intensity: 1.0                # strength of gamma, contrast, colour, sharpness and noise
      stain: 0.0                    # strength of changes in stain or pigment, for colour images
  pool:                             # further members, trained once a run on augmented real images
    densenet121:                    # its name in results
      backbone: densenet121.tv_in1k # a timm name or torchvision:NAME; the prefix random: skips pretrained weights
      size: null                    # side that it sees, in pixels; null is the study's crop.size
      frozen: true                  # true: a linear head on features computed once; false: fine-tuned
      steps: null                   # its own steps; null takes the recipe's
      batch: null                   # its own batch; null takes the recipe's
      freeze: null                  # its own share of fixed weights; null takes the recipe's
      lr: null                      # its own learning rate; null takes the recipe's or, if frozen, auto
    dinov2:                         # its name in results
      backbone: vit_small_patch14_dinov2.lvd142m # a timm name or torchvision:NAME; the prefix random: skips pretrained weights
      size: 84                      # side that it sees, in pixels; null is the study's crop.size
      frozen: true                  # true: a linear head on features computed once; false: fine-tuned
      steps: null                   # its own steps; null takes the recipe's
      batch: null                   # its own batch; null takes the recipe's
      freeze: null                  # its own share of fixed weights; null takes the recipe's
      lr: null                      # its own learning rate; null takes the recipe's or, if frozen, auto
  models:                           # the models that every arm trains; an arm is their soft vote
    resnet18:                       # its name in results
      backbone: resnet18.a1_in1k    # a timm name or torchvision:NAME; the prefix random: skips pretrained weights
      size: null                    # side that it sees, in pixels; null is the study's crop.size
      frozen: false                 # true: a linear head on features computed once; false: fine-tuned
      steps: null                   # its own steps; null takes the recipe's
      batch: null                   # its own batch; null takes the recipe's
      freeze: null                  # its own share of fixed weights; null takes the recipe's
      lr: null                      # its own learning rate; null takes the recipe's or, if frozen, auto
  augment: both                     # arms with classical augmentation, without it, or both
  trials: 1                         # trainings of each arm's models; validation chooses one in each run
  real_arms: []                     # further arms: class_weights, oversampling, downsampling, tuned_threshold
  synthetic_share: 0.25             # share of a batch that is synthetic; pooled is their share of each class's images
  synthetic_timing: mixed           # mixed into every batch, or first: that share of the steps, before any real image
  synthetic_keep: accepted          # the images used: accepted, hard (least sure, yet recognised) or diverse
  synthetic_arms: []                # further arms: synthetic_only, unverified

select:                             # picking a pool member for each image
  selectors: [extra_trees, svm, decision_tree, knn, gradient_boosting, sgd, logistic, random_forest, mlp] # the models that learn whom to trust, also deep; [] for none
  labellings: [conf]                # the target when several members are right: any of conf, rand, copy
  encoder:                          # its layer means describe an image; the paper's is torchvision:alexnet
    backbone: resnet18.a1_in1k      # a timm name or torchvision:NAME; the prefix random: skips pretrained weights
    size: null                      # side that it sees, in pixels; null is the study's crop.size
  components: null                  # principal components of that description that a selector sees; null for all of it
  max_images: 200                   # most real, and most synthetic, images a class that a selector learns from
  real_images: seed                 # real images a class that a selector learns from: the seed set, or a number
  mix: false                        # also train selectors on real and synthetic images together
  stacking: true                    # also weigh the members' answers as validation images suggest
  dynamic: []                       # DESlib's rivals: any of knora_u, knora_e, meta_des, ola
  leave_out: []                     # members that are taken out of the pool
  snapshot: null                    # the members as they were at this one of train.recipe.snapshots; null for their best check

stats:                              # the verdict; fix these before the first run
  metric: balanced_accuracy         # the primary metric: balanced_accuracy, accuracy or auc
  family: [augmented, unaugmented]  # kinds that get a verdict; others: extra, decomposition, selection, selector
  alpha: 0.05                       # accepted chance of any false helps or harms in the family
  margin: 0.02                      # no_difference needs the interval within this (0.02 is 2 points)
  unit: image                       # score each image, or each patient by the vote of their images
  positive: large_cup               # the class that sensitivity is about; null chooses by name
  prevalence: null                  # share of positives for predictive values; null: as in the test set
  grades: null                      # all classes from mildest to worst, for weighted kappa; null: unweighted
  subgroups: []                     # columns of the labels file to score apart, such as [site, sex]

ship: {}                            # the saved model
