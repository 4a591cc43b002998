"""What the user has chosen, in the app, on the command line or in Python."""

from __future__ import annotations

from dataclasses import dataclass, field, fields, replace
from typing import Any, TypeVar

from dbscan_explorer.features.methods.registry import method_of
from dbscan_explorer.recipe import Inside, Outcomes, Parameters, Recipe, RowFilter, Settings, Space
from dbscan_explorer.settings import given_in

T = TypeVar("T", "Choices", Recipe)


@dataclass(frozen=True)
class Choices(Outcomes):
    """None leaves a setting to the app. Fields without a comment are as in `Space` or `Settings`."""

    columns: tuple[str, ...] | None = None
    latitude: str | None = None  # which of two columns on the globe it is, whatever their names say
    scaling: str | None = None
    metric: str | None = None
    tolerances: tuple[tuple[str, float], ...] = ()  # by column; under min-max scaling they set ε
    weights: str | None = None  # "" turns off the weights that a file declares
    missing_codes: tuple[tuple[str, float], ...] | None = None
    filters: tuple[RowFilter, ...] = ()
    inside: Inside | None = None
    every: int = Space.every
    within: tuple[tuple[str, float], ...] = ()
    by: tuple[str, ...] | None = None
    units: tuple[tuple[str, str], ...] = ()
    reduction: str | None = None
    reduced_columns: int = Space.reduced_columns
    skip_origin: bool | None = None
    common_unit: str | None = None  # "" converts no column
    scored: tuple[str, ...] | None = None
    normal: RowFilter | None = None
    time: str | None = None
    logs: tuple[tuple[str, float], ...] = ()
    projection: tuple[tuple[str, tuple[float, ...]], ...] = ()
    far_values: tuple[tuple[str, float], ...] | None = None
    exact_groups: bool = False
    method: str | None = None
    parameters: Parameters = field(default_factory=Parameters)
    typed_eps: str | None = None  # such as "100m", which becomes a number only once the space is known

    @classmethod
    def of_space(cls, space: Space) -> Choices:
        """Choices that leave nothing of this space to the app."""
        tolerances = space.tolerances if space.scaling == "tolerance" else ()
        return replace(
            cls(**vars(space)),
            latitude=space.columns[0] if space.distance.on_globe and space.columns else None,
            tolerances=tuple(zip(space.columns, tolerances, strict=False)),
            weights=space.weights or "",
            common_unit=space.common_unit or "",
        )

    @classmethod
    def of(cls, settings: Settings) -> Choices:
        """Choices that give exactly these settings."""
        parameters = method_of(settings).parameters
        choices = replace(cls.of_space(settings.space), method=settings.method, parameters=parameters)
        return with_outcomes(choices, settings) if isinstance(settings, Recipe) else choices

    @property
    def bare_space(self) -> Space:
        """The space with what is chosen, before the app fills in the rest. It has no tolerances yet."""
        given: dict[str, Any] = dict(given_in(self), columns=self.columns or (), tolerances=())
        return Space(**{part.name: given[part.name] for part in fields(Space) if part.name in given})

    @property
    def constrained_columns(self) -> list[str]:
        return self.bare_space.constrained_columns

    @property
    def leaves_space_open(self) -> bool:
        """Whether other columns, logs or a projection may be searched for."""
        is_fixed = self.columns is not None and self.scaling is not None
        return not (is_fixed or self.logs or self.projection or self.reduction not in (None, "none"))

    @property
    def leaves_method_open(self) -> bool:
        """Whether a search may choose the method and its parameters. Each means something in one space."""
        return not (self.method or self.typed_eps) and replace(self.parameters, assign=None) == Parameters()


def with_outcomes(target: T, source: Choices | Recipe) -> T:
    return replace(target, stats=source.stats, compare=source.compare)
