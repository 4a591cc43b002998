"""The chart that helps to choose a number of parts. It stands where other methods have charts of ε."""

from dbscan_explorer.charts.curves import silhouette_bars
from dbscan_explorer.state import stages
from dbscan_explorer.state.actions import Action
from dbscan_explorer.state.analysis import PATIENCE
from dbscan_explorer.ui.components.controls import Controls
from dbscan_explorer.ui.components.live_results import LiveResults
from dbscan_explorer.ui.live import components as ui


def silhouette_chart(live: LiveResults) -> ui.Component:
    context, controls = live.context, Controls.of(live.context.analysis)
    scores = None if live.paused else context.cache.job(stages.SILHOUETTES, live.features).result(PATIENCE)
    figure = silhouette_bars(scores or {}, controls.on_screen.count, context.theme)

    def click(at: tuple[float, float]) -> Action | None:
        is_bar = scores and round(at[0]) in scores
        return controls.set(controls.method.controls[0], round(at[0])) if is_bar else None

    return ui.plot("silhouettes", "The silhouette at each number of parts", figure, click=click)
