title: Do a DCGAN's images teach a selector as well as the real images that it saw? The selection paper's protocol.
source: kermany
params:
  runs: 10
  data: {size: 96}
  crop: {method: margin, size: 64}
  split:
    shared: true
    validation: 0.25
    validation_cap: 270
    reserve: 150
    train_cap: 900
    test_cap: 228
    balance_train: true
    balance_test: true
  gen:
    seed_size: 50
    seed_from: validation
    count: 1000
    draws: 1
    generators:
      projected: drop
      dcgan: {method: dcgan, steps: 600}
      dcgan_is: {method: dcgan, steps: 600, choose_by: is}
  verify: {threshold: 0}
  train:
    augment: with
    # A snapshot an epoch of 1,800 images, at a constant rate so that each is a training of that length.
    recipe: {steps: 560, batch: 32, lr: 3e-4, schedule: constant, checks: 1, snapshots: 10}
    pool:
      dinov2: drop
      densenet121: {frozen: false}
      resnet50: {backbone: resnet50.a1_in1k}
      resnet34: {backbone: resnet34.a1_in1k}
      efficientnet: {backbone: efficientnet_b0.ra_in1k}
  select:
    snapshot: 5
    components: 32
    max_images: 1000
    dynamic: [knora_u, knora_e, meta_des, ola]
  stats: {metric: accuracy, family: [selection]}
paper:
  params:
    data: {size: 256}
    crop: {size: 224}
    gen:
      encoder: {backbone: inception_v3.tv_in1k, size: 299}
      generators:
        dcgan: &dcgan
          {recipe: paper, size: 128, width: 1024, latent: 100, batch: 128, lr: 1e-4, discriminator_lr: 2e-5, steps: 5000, checks: 20}
        dcgan_is: *dcgan
    verify:
      encoder: {backbone: inception_v3.tv_in1k, size: 299}
    train:
      recipe: {steps: 1680, lr: 1e-4, snapshots: 30, freeze: 0}
      models:
        resnet18: drop
        vgg11: {backbone: vgg11.tv_in1k}
      pool:
        resnet34: drop
        efficientnet: drop
        dpn92: {backbone: dpn92.mx_in1k}
        squeezenet: {backbone: "torchvision:squeezenet1_0"}
    select:
      components: null
      encoder: {backbone: "torchvision:alexnet", size: 128}
