"""The switch for streets. It loads nothing until the user has read who will learn what, and has agreed."""

import weakref

from dbscan_explorer.charts.streets import provider_of
from dbscan_explorer.state.actions import SetScreen
from dbscan_explorer.ui.live import components as ui
from dbscan_explorer.ui.live.view import Context
from dbscan_explorer.ui.server.launch import launch


class Streets:
    def __init__(self, context: Context, on_map: bool) -> None:
        self.offered = provider_of(launch.tiles) if on_map else None
        self.screen, self.table = context.state.screen, context.dataset.table
        self.is_on = self.screen.streets_for is not None and self.screen.streets_for() is self.table
        self.provider = self.offered if self.is_on else None

    def switch(self) -> ui.Button | None:
        if self.offered is None:
            return None
        action = SetScreen(streets_for=None, asks_streets=not (self.is_on or self.screen.asks_streets))
        return ui.button("Streets", action, pressed=self.is_on, title="Show a street map from the internet")

    def question(self) -> ui.Component | None:
        if self.offered is None or self.is_on or not self.screen.asks_streets:
            return None
        words = (
            f"Your browser will load the streets from {self.offered.host}, which then learns your IP address "
            "and which areas you look at. Your points are not sent."
        )
        agree = ui.button("Load streets", SetScreen(streets_for=weakref.ref(self.table), asks_streets=False))
        return ui.row(
            "streets",
            ui.text("streets-question", words, "advice", role="alert"),
            ui.buttons("streets-answer", agree, ui.button("Stay offline", SetScreen(asks_streets=False))),
        )
