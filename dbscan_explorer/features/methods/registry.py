"""The methods by name, and the method that a recipe or a space calls for."""

from dataclasses import fields

from dbscan_explorer.errors import InputError
from dbscan_explorer.features.methods.dbscan import Dbscan
from dbscan_explorer.features.methods.hdbscan import Hdbscan
from dbscan_explorer.features.methods.kmeans import Kmeans
from dbscan_explorer.features.methods.method import Method
from dbscan_explorer.features.methods.stops import Stops
from dbscan_explorer.recipe import Settings, Space

METHODS: dict[str, type[Method]] = {method.name: method for method in (Dbscan, Hdbscan, Kmeans, Stops)}


def method_of(settings: Settings) -> Method:
    kind = METHODS[settings.method]
    own = {part.name: getattr(settings, part.name) for part in fields(kind)}
    if lacking := [name for name, value in own.items() if value is None]:
        raise InputError(f'The recipe lacks "{lacking[0]}", which {kind.title} needs.')
    return kind(**own)


def method_for(space: Space, name: str | None = None) -> type[Method]:
    """The named method, or else the space's usual one. UMAP's clusters differ too much for one ε."""
    return METHODS[name] if name else Hdbscan if space.reduction == "umap" else Dbscan


def check_settings(settings: Settings) -> None:
    """Refuse settings that could cluster no table."""
    settings.check()
    method = method_of(settings)
    method.check(method.parameters, settings.space)
    if settings.space.inside:
        check_settings(settings.space.inside)
