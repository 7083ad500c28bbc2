"""The one door for models, ours and the user's: from a name or a function to forecasters."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from lunarbook.errors import LunarbookError
from lunarbook.forecasting.baselines import BASELINES, sarima
from lunarbook.forecasting.fold import Forecaster
from lunarbook.forecasting.learners import Member
from lunarbook.forecasting.own import Model, OwnModel, is_keras, keywords_of, load_model, name_of
from lunarbook.forecasting.ridge import ridge
from lunarbook.networks.design import NETWORKS, require_tensorflow
from lunarbook.settings import NETWORK_SETTINGS, Settings

SEASON, ANOMALY = "+season", "+anomaly"
RIDGE, OUTLOOK, NETWORK_MEAN = "ridge", "outlook", "network-mean"
FUNCTIONS: dict[str, Forecaster] = {**BASELINES, "sarima": sarima, RIDGE: ridge}
MODELS = [*FUNCTIONS, *NETWORKS, OUTLOOK]
PATIENCE = 5  # epochs, for a learner of anomalies that is given none
TRAINING = {"epochs", "batch_size", "patience"}
COMPILING = {"optimizer", "learning_rate"}
Named = dict[str, str | OwnModel]


def contenders(settings: Settings) -> list[Model]:
    """The baselines, ridge, the effort's networks without and with the season, and the user's."""
    networks = settings.budget.networks
    with_season = [name + SEASON for name in networks]
    return [*BASELINES, RIDGE, *networks, *with_season, *settings.models]


def portable(settings: Settings) -> Settings:
    """Settings for a worker, which hold the user's models as they stand now."""
    return settings.for_fits(by_name(settings.models).values())


def by_name(models: Iterable[Model]) -> Named:
    """Each model under the name of its rows: one of our names, or the user's function."""
    named: Named = {}
    for model in map(load_model, dict.fromkeys(models)):
        name = name_of(model)
        base = base_of(name)
        is_own = isinstance(model, OwnModel)
        if not is_own and base not in MODELS:
            raise LunarbookError(
                f"Unknown model {name!r}. Use {', '.join(MODELS)}, or FILE.py:NAME for your own. "
                f"A network may take {SEASON} and {ANOMALY}."
            )
        if named.setdefault(name, model) != model or (is_own and base in MODELS):
            raise LunarbookError(f"Another model is already called {base}. Rename your function.")
        if name != base and not is_learner(model):
            raise LunarbookError(f"{name}: only a network or a regressor takes such an ending.")
        if name.removeprefix(base) not in ("", SEASON, ANOMALY, SEASON + ANOMALY, ANOMALY + SEASON):
            raise LunarbookError(f"Unknown model {name!r}. Its ending may be {SEASON}, {ANOMALY}.")
    return named


def base_of(name: str) -> str:
    """A model's name without its endings."""
    return name.partition("+")[0]


def is_learner(model: str | OwnModel) -> bool:
    """Whether a model is a network or a regressor, which reads windows."""
    return model.builds if isinstance(model, OwnModel) else base_of(model) in NETWORKS


def with_ending(model: Model, ending: str) -> str | OwnModel:
    """A model with `+season`, `+anomaly` or nothing in place of any ending that it has."""
    model = load_model(model)
    name = base_of(name_of(model)) + ending
    return replace(model, name=name) if isinstance(model, OwnModel) else name


def members(
    model: Model,
    settings: Settings,
    seeds: int | None = None,
    chosen: Mapping[str, Any] | None = None,
    **changes: Any,
) -> list[Member]:
    """A model's forecasters: one for each seed if it is a learner, and otherwise one.

    `chosen` holds values of settings or of the function's keywords, as tuning gives them.
    `changes` are fields of a learner's `Network`.
    """
    if not isinstance(model, OwnModel):
        (model,) = by_name([model]).values()
    name, chosen = name_of(model), dict(chosen or {})
    for option in chosen.keys() & NETWORK_SETTINGS:
        with suppress(LunarbookError):  # then it is only for the function's keyword of that name
            settings = settings.model_copy(update=Settings.checked(option, chosen[option]))
    predictors = settings.read_predictors() if _takes_predictors(model) else None
    if isinstance(model, OwnModel):
        model = _with_values(model, settings, chosen)
        if not model.builds:
            return [Member(name, partial(OwnModel.forecast, model), predictors)]
    elif name in FUNCTIONS:
        return [Member(name, partial(FUNCTIONS[name], **chosen), predictors)]
    else:
        require_tensorflow()

    fields = {
        "build": model if isinstance(model, OwnModel) else None,
        "season": SEASON in name,
        "predictors": len(predictors.names) if predictors else 0,
        "patience": settings.patience or (PATIENCE if ANOMALY in name else None),
    }
    network = settings.network(base_of(name), **fields | changes)
    return [
        Member(name, replace(network, seed=seed), predictors, anomaly=ANOMALY in name)
        for seed in range(seeds or settings.budget.seeds)
    ]


def _with_values(own: OwnModel, settings: Settings, chosen: Mapping[str, Any]) -> OwnModel:
    """A keyword named after a setting gets it, unless it has a default and none was given."""
    values = {}
    for name, is_required in own.keywords.items():
        if name in chosen:
            values[name] = chosen[name]
        elif name in NETWORK_SETTINGS and (is_required or name in settings.given):
            values[name] = getattr(settings, name)
    return own.given(values)


def _takes_predictors(model: str | OwnModel) -> bool:
    return isinstance(model, OwnModel) or is_learner(model) or model in (RIDGE, OUTLOOK)


def built_by(own: OwnModel, settings: Settings) -> Any:
    """What a builder returns under the settings, with the first of any values to tune."""
    first = {name: values[0] for name, values in settings.grid.items()}
    network: Any = members(own, settings, 1, first)[0].method
    with own.running():
        return network.build(network.lags, network.features)


def is_network(model: str | OwnModel, settings: Settings) -> bool:
    """Whether a model is a Keras one. The user's function is called to see."""
    return is_learner(model) and (isinstance(model, str) or is_keras(built_by(model, settings)))


def reaches(option: str, model: str | OwnModel, settings: Settings) -> bool:
    """Whether a setting, or a keyword of a function, makes any difference to a model."""
    if option == "predictors":
        return _takes_predictors(model)
    if isinstance(model, str):
        if not is_learner(model):
            return model in FUNCTIONS and option in keywords_of(FUNCTIONS[model], after=1)
        only_some = {"depth": model.startswith("stacked"), "merge": "bi" in model}
        return only_some.get(option, option in NETWORK_SETTINGS)
    if option in model.keywords or (model.builds and option == "lags"):
        return True
    if option not in TRAINING | COMPILING or not model.builds:
        return False
    built = built_by(model, settings)
    return is_keras(built) and (option in TRAINING or not built.compiled)


def require_used(settings: Settings, models: Iterable[Model], untuned: Iterable[str] = ()) -> None:
    """Refuse an option that reaches no model of a run, in which the `untuned` take part too."""
    run = list(by_name(models).values())
    require_tuned(settings, run)
    if settings.predictor_delay is not None and settings.predictors is None:
        raise LunarbookError("predictor_delay needs a file of predictors, and none was given.")
    for option in sorted(settings.given):
        if option in (*NETWORK_SETTINGS, "predictors"):
            _require_reaching(option, [*untuned, *run], settings)


def require_tuned(settings: Settings, run: Collection[str | OwnModel]) -> None:
    """Refuse a name to tune that no model takes, and a value that a setting cannot have."""
    for option, values in (settings.tune or {}).items():
        if option in NETWORK_SETTINGS and option in settings.given:
            raise LunarbookError(f"{option} is both set and tuned. Leave out one of the two.")
        if option == "predictors":
            raise LunarbookError("The predictors cannot be tuned. Compare two runs instead.")
        _require_reaching(option, run, settings)
        others = [model for model in run if option not in getattr(model, "keywords", ())]
        if option in NETWORK_SETTINGS and any(reaches(option, one, settings) for one in others):
            for value in values:
                Settings.checked(option, value)


def _require_reaching(option: str, run: Collection[str | OwnModel], settings: Settings) -> None:
    if any(reaches(option, model, settings) for model in run):
        return
    known = set(NETWORK_SETTINGS).union(keywords_of(sarima, after=1))
    known = known.union(*(model.keywords for model in run if isinstance(model, OwnModel)))
    taken = [name for name in sorted(known) if any(reaches(name, one, settings) for one in run)]
    raise LunarbookError(
        f"{option} reaches no model of this run ({', '.join(map(name_of, run))}), which takes "
        f"{', '.join(taken) or 'no setting'}. A function of yours gets the keywords that it names."
    )
