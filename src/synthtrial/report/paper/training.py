"""The methods, second part: the classifiers as they were trained, and the choice of the final model."""

from collections.abc import Iterator

from synthtrial.nets.params import Encoder, ModelParams, Recipe, superseded
from synthtrial.report.paper import references
from synthtrial.report.paper.draft import Part, say
from synthtrial.report.study import Study
from synthtrial.wording import fitting, words


def parts(study: Study) -> Iterator[Part]:
    yield Part(
        "Methods",
        "Classifiers",
        [
            say("models", _models(study)),
            say("training", _training(study)),
            say("augmentation", _augmentation(study)),
            say("arms", _arms(study)),
        ],
    )
    yield Part("Methods", "Final model", [say("choice", _choice(study)), say("output", _output(study))])


def as_trained(study: Study) -> dict[str, ModelParams]:
    """By name, with the learning rates that were used."""
    return {name: ModelParams(**own) for arm in reversed(study.arms) for name, own in arm.models.items()}


def encoder(one: Encoder) -> str:
    return one.title.removeprefix("random:") + references.of_encoder(one.name)


def model(study: Study, one: ModelParams, recipe: Recipe) -> str:
    own, at = one.adapt(recipe), f"{encoder(one)} at {one.size or study.params.crop.size} pixels"
    at += f" with {one.slabs} slabs a plane" * study.audit.volumes
    at += " (shown a square around what stood out from each image's border)" * one.foreground
    untrained = one.backbone.startswith("random:")
    features = (
        f"the frozen features{', from four depths,' * (one.pooling == 'layers')} of {'an untrained ' * untrained}{at}"
    )
    if one.penalty:
        return f"a logistic regression (L2 penalty {one.penalty:g}) on {features}"
    settings = [f"{own.steps:,} steps", f"batches of {own.batch}"]
    settings += [] if own.lr == "auto" else [f"peak learning rate {own.lr:g}"]
    if one.frozen:
        return f"a linear head ({', '.join(settings)}) on {features}"
    if untrained:
        return f"{at}, trained from random weights ({', '.join(settings)})"
    settings += [f"the first {own.freeze:.0%} of its weights fixed"] * bool(own.freeze)
    settings += [f"their output stored for each image and {own.views} augmented views of it"] * one.cached
    return f"{at}, fine-tuned ({', '.join(settings)})"


def _models(study: Study) -> Iterator[str]:
    train, used = study.params.train, as_trained(study)

    def listed(names: list[str]) -> str:
        return "; and ".join(f"“{name}”, {model(study, used[name], train.recipe)}" for name in names)

    vote = ", and answered with their mean probability" * (len(train.models) > 1)
    yield f"Every arm of the comparison trained {listed([*train.models])}{vote}."
    if further := [name for name in used if name not in train.models][::-1]:
        where = f"the first {words.count(len(study.best), 'run')}" if len(study.best) < study.runs else "every run"
        yield f"In {where}, further classifiers learned from real images alone: {listed(further)}."
    if study.audit.volumes:
        yield (
            "A volume was cut into slabs in each of three planes. Projections of three neighbouring slabs were the "
            "channels of one picture, and the volume's features were the mean of its pictures'."
        )
    if not all(one.backbone.startswith("random:") for one in used.values()):
        yield "Encoders started from pretrained weights, with a new last layer."


def _training(study: Study) -> Iterator[str]:
    train, models = study.params.train, as_trained(study).values()
    recipe, tuned = train.recipe, not all(one.frozen for one in models)
    if not all(one.penalty for one in models):
        head = f", learning rate {recipe.head_lr:g} for the last layer" if tuned and recipe.head_lr else ""
        first = f" The last layer first had {recipe.head_steps:,} steps alone." * bool(recipe.head_steps)
        yield (
            f"Networks minimised cross-entropy with AdamW [@adamw] ({recipe.schedule.replace('_', '-')} schedule"
            f"{head}, weight decay {recipe.weight_decay:g}, label smoothing {recipe.label_smoothing:g}), keeping "
            f"the weights with the lowest validation loss of {words.count(recipe.checks, 'check')}.{first}"
        )
    yield "Every class had the same weight in training." if study.balanced else "Classes kept their natural shares."
    if train.trials > 1:
        yield f"Each arm, controls included, was trained {train.trials} times, and validation loss chose one."


def _augmentation(study: Study) -> Iterator[str]:
    train, recipe = study.params.train, study.params.train.recipe
    if (used := fitting.augmentations(study.arms)).empty:
        return
    yield fitting.augmented(used, study.audit.channels)
    changes = {
        "zoom": "Zoom",
        "mirror": "Mirroring",
        "intensity": "The change of intensity",
        "stain": "The change of stain",
    }
    for key, name in changes.items():
        if getattr(recipe.augmentation, key) and (without := (used[key] == 0).sum()):
            runs = f"{without} of {words.count(len(used), 'run')}"
            yield f"{name} was left out in {runs}, where it made the training images' classes harder to tell apart."
    if train.augment != "with":
        yield "Only the further classifiers had it." if train.augment == "without" else "Arms ran with and without it."
    if any(one.frozen for one in as_trained(study).values()):
        views = words.count(recipe.views, "augmented view")
        yield f"Heads on frozen features learned from each real image and {views}."
    if recipe.average_views and not all(one.frozen for one in as_trained(study).values()):
        yield "Fine-tuned augmented networks averaged their answers over mirrored or turned views of an image."


def _arms(study: Study) -> Iterator[str]:
    train = study.params.train
    if any(arm.images["synthetic"] for arm in study.arms):
        uses = "; or ".join(dict.fromkeys(_use(*trial) for trial in train.uses))
        yield f"In a synthetic arm, synthetic images {uses}."
        if train.augment != "without" and any(one.frozen for one in train.models.values()):
            yield "They took the place of augmented views, so that a head had as many rows as its control's."
        steps = ", initial weights and steps" * (not all(one.penalty for one in train.models.values()))
        yield f"An arm and its control shared their real images{steps}."
    if "half_real" in train.real_arms:
        yield "For scale, the control was also trained on half of its real images."


def _use(share: float | str, timing: str, keep: str) -> str:
    part = "as large a share as they had of the images" if share == "pooled" else f"{share:.0%}"
    placed = f"made up {part} of the training examples of each class that had any"
    which = {
        "hard": ", keeping the least sure ones that the verifier recognised",
        "diverse": ", keeping the most varied",
    }
    return placed + ", all before the real ones" * (timing == "first") + which.get(keep, "")


def _choice(study: Study) -> Iterator[str]:
    select, several = study.params.select, len(study.pool) > 1
    if several:
        yield f"The classifiers of real images ({', '.join(study.pool)}) formed a pool, whose vote was their mean."
    members = (study.params.train.models | study.params.train.pool).items()
    heads = {name: own.sized(study.params.crop.size) for name, own in members if own.frozen and name in study.pool}
    for name in superseded(heads):
        yield f"“{name}” had no part in the vote, since another member read the same network at several depths."
    yield from fitting.raced(study.arms)
    if select.snapshot:
        yield f"Members were taken after {select.snapshot / study.params.train.recipe.snapshots:.0%} of their steps."
    if len(study.test.tables["selectors"]):
        yield (
            f"Selectors ({', '.join(name.replace('_', ' ') for name in select.selectors)}) learned to pick a member "
            f"for each image [@selection] from the layer means of {encoder(select.encoder)}, on real and on "
            "synthetic images."
        )
    if several and select.dynamic:
        yield "Methods of dynamic selection came from DESlib [@deslib]."
    default = "the pool's vote" if several else "the classifier of real images"
    if select.best:
        yield f"The classifier “{select.best}” was named as every run's best system; no rule chose it."
    else:
        yield (
            f"A run's best system was {default}, unless another system led it by two standard errors in balanced "
            "accuracy on validation images."
        )
    yield "It was calibrated on validation images with a temperature [@temperature]."
    if len(study.best) > 1:
        yield f"The saved model is the mean of the {len(study.best)} runs' best systems; each was scored on its own."


def _output(study: Study) -> Iterator[str]:
    yield "A classifier gave a probability for each class, and was scored on the most probable one."
    if study.params.ship.threshold is not None:
        yield f"The saved model labels at a threshold of {study.params.ship.threshold:g}, which no score here uses."
