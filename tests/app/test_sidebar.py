"""The sidebar's columns, units, limits and groups."""

from dbscan_explorer.state.project import open_project, save_project
from tests.app.steps import dataset, press, read, texts, tune, upload, widget
from tests.choosing import space_of

STOPS = "lat,lon,time,vehicle,fare\n" + "".join(
    f"50.5,5.5,2024-03-01 {time},{van},{fare}.5\n"
    for fare, (time, van) in enumerate((time, van) for time in ("08:00", "08:10", "15:00") for van in "ab")
)


def test_limits_and_groups_are_offered_and_then_applied(app):
    upload(app, STOPS.encode())
    assert widget(app, "by").placeholder == "Such as vehicle"
    assert tune(app, 10, 2).clustering.labels.tolist() == [0] * 6
    widget(app, "within-column").select("time").run()
    widget(app, "within-2").input("0,5h").run()
    widget(app, "by").select("vehicle").run()
    assert widget(app, "within-2").value == "30 min"
    assert tune(app, 10, 2).clustering.labels.tolist() == [0, 1, 0, 1, -1, -1]
    widget(app, "within-2").input("").run()
    assert space_of(dataset(app)).within == () and not app.exception


def test_the_axes_are_swapped_and_the_other_columns_added(app):
    upload(app, STOPS.encode())
    press(app, "Swap")
    assert "Latitude: lon" in texts(app)
    press(app, "Add 1 other column")
    assert space_of(dataset(app)).columns == ("lon", "lat", "fare") and not app.exception


def test_a_missing_unit_is_asked_for(app):
    upload(app, b"height\n1.60\n1.61\n1.90\n")
    widget(app, "scaling").select("tolerance").run()
    widget(app, "tolerance-0").input("10cm").run()
    assert "names no unit" in texts(app)
    widget(app, "unit-0").input("m").run()
    widget(app, "tolerance-0").input("10cm").run()
    assert space_of(dataset(app)).tolerances == (0.1,)


def test_a_widget_that_the_browser_draws_late_starts_from_the_value_in_force(app):
    widget(app, "shape").select("moons").run().run()
    assert [widget(app, key).proto.default for key in ("size", "noise")] == [1000, 5]
    shape = widget(app, "shape")
    assert shape.proto.default == shape.index > 0


def test_times_without_a_zone_are_shown_in_local_time_and_saved_so(app):
    upload(app, STOPS.encode())
    read(widget(app, "utc").check().run())
    assert "New York (America/New_York)" in widget(app, "zone").options
    read(widget(app, "zone").select("Europe/Zurich").run())
    for each in (dataset(app), open_project(save_project(dataset(app), None)).dataset):
        assert each.table.local_rows()["time"][0].isoformat() == "2024-03-01T09:00:00+01:00"
    read(widget(app, "utc").uncheck().run())
    assert "(if they are in UTC, say so in the sidebar)" in texts(app)


def test_a_unit_can_be_stated_before_the_limit_that_needs_it(app):
    upload(app, b"lat,lon,depth\n" + b"".join(b"46.%d,7.%d,%d\n" % (n, n, 900 * n) for n in range(9)))
    widget(app, "within-column").select("depth").run()
    widget(app, "unit-2").input("m").run()
    widget(app, "within-2").input("15 km").run()
    assert space_of(dataset(app)).within == (("depth", 15_000),)
