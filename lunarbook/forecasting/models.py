"""The one door for models, ours and the user's: from a name or a function to forecasters."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from lunarbook.errors import LunarbookError
from lunarbook.forecasting.baselines import BASELINES, REFERENCE
from lunarbook.forecasting.member import Member
from lunarbook.forecasting.model_files import Model, load_model, name_of
from lunarbook.forecasting.own import OwnModel
from lunarbook.forecasting.ridge import ridge
from lunarbook.networks.design import NETWORKS, Network, require_tensorflow
from lunarbook.settings import Settings

SEASON, RIDGE, OUTLOOK, NETWORK_MEAN = "+season", "ridge", "outlook", "network-mean"
MODELS = [*BASELINES, RIDGE, *NETWORKS, *(name + SEASON for name in NETWORKS), OUTLOOK]
RESERVED = (REFERENCE, "mean", OUTLOOK, NETWORK_MEAN)  # other results are measured against these


def by_name(models: Iterable[Model], settings: Settings) -> dict[str, str | OwnModel]:
    """Each model under the name of its rows: one of our names, or the user's function."""
    named: dict[str, str | OwnModel] = {}
    for given in models:
        name, model = _identified(load_model(given), settings)
        if named.setdefault(name, model) != model or (name in RESERVED and model != name):
            raise LunarbookError(f"Another model is already called {name}. Rename your function.")
    return named


def members(
    model: Model, settings: Settings, seeds: int | None = None, **changes: Any
) -> list[Member]:
    """A model's forecasters: one for each seed if it is a learner of windows, and otherwise one.

    `changes` are fields of such a learner's `Network`.
    """
    ((name, model),) = by_name([model], settings).items()
    if isinstance(model, str) and name in BASELINES:
        return [Member(name, BASELINES[name])]
    predictors = settings.read_predictors()
    if model == RIDGE:
        return [Member(name, ridge, predictors)]
    if isinstance(model, str):
        require_tensorflow()
        network = settings.network(name.removesuffix(SEASON), season=name.endswith(SEASON))
    elif model.builds:
        network = settings.network(name, build=model)
    else:
        return [Member(name, partial(OwnModel.forecast, model), predictors)]
    network = replace(network, predictors=len(predictors.names) if predictors else 0, **changes)
    count = seeds or settings.budget.seeds
    return [Member(name, replace(network, seed=seed), predictors) for seed in range(count)]


def _identified(model: str | OwnModel, settings: Settings) -> tuple[str, str | OwnModel]:
    """A function named after one of our networks takes its name, and is ours if it builds it."""
    name = name_of(model)
    if isinstance(model, str):
        if name not in MODELS:
            raise LunarbookError(
                f"Unknown model {name!r}. Use {', '.join([*BASELINES, RIDGE, *NETWORKS])} or "
                f"outlook, or FILE.py:NAME for your own; add {SEASON} to a network to give it "
                "the date."
            )
        return name, model
    ours = name.replace("_", "-")
    if ours not in NETWORKS or not model.builds:
        return name, model
    return ours, ours if _builds_the_same(model, settings.network(ours)) else model


def _builds_the_same(own: OwnModel, network: Network) -> bool:
    from lunarbook.networks.keras_model import keras_model

    with own.running():
        built = own(network.lags, network.features)
    ours = keras_model(network)
    if type(built) is not type(ours) or built.compiled:
        return False
    return _unnamed(built.get_config()["layers"]) == _unnamed(ours.get_config()["layers"])


def _unnamed(config: Any) -> Any:
    """A Keras configuration, less the names and numbers that tell one layer from its copy."""
    if isinstance(config, list):
        return [_unnamed(item) for item in config]
    if not isinstance(config, dict):
        return config
    is_layer = "dtype" in config
    ignored = {"shared_object_id", "name"} if is_layer else {"shared_object_id"}
    return {key: _unnamed(value) for key, value in config.items() if key not in ignored}
