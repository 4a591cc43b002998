import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from small_tables import PEOPLE, labels_of, result_of, table_of

from dbscan_explorer.defaults import first_space
from dbscan_explorer.errors import InputError
from dbscan_explorer.features import prepare, reach, units
from dbscan_explorer.recipe import RowFilter, Space
from dbscan_explorer.tables import read_table

TABLE = table_of(
    height_m=[1.0], plain=[1.0], lat=[1.0], at=pd.to_datetime(["2024-01-01"]), clock=pd.to_timedelta(["1h"])
)


def test_a_name_loses_its_unit_and_the_word_before_it():
    names = ["age_in_years", "Height in cm", "margin_mm", "weight (kg)", "logged_in"]
    assert [*map(units.name_without_unit, names)] == ["age", "Height", "margin", "weight", "logged_in"]


def people(scaling, **space):
    return prepare(table_of(PEOPLE), Space(tuple(PEOPLE), scaling, **space))


@pytest.mark.parametrize(
    ("name", "unit"),
    [
        ("bill_length_mm", "mm"),
        ("weight (kg)", "kg"),
        ("flow [m3/s]", "m3/s"),
        ("price (€)", "€"),
        ("CO(GT)", ""),
        ("score (adjusted)", ""),
        ("temp_min", ""),
        ("pos_y", ""),
        ("price_per_kg", ""),
        ("m", ""),
    ],
)
def test_units_from_names(name, unit):
    assert units.unit_of(table_of({name: [1]}), name) == unit


@pytest.mark.parametrize(
    ("column", "text", "value"),
    [
        ("height_m", "10 cm", 0.1),
        ("height_m", "0.5", 0.5),
        ("height_m", "2 feet", 0.6096),
        ("plain", "1,5", 1.5),
        ("height_m", "2,5 CM", 0.025),
        ("at", "2 hrs", 7_200),
        ("at", "1w", 604_800),
        ("at", "15 minutes", 900),
        ("at", "2d", 172_800),
        ("clock", "1.5 h", 5_400),
    ],
)
def test_tolerances_are_converted_to_the_columns_unit(column, text, value):
    assert units.parse_tolerance(TABLE, column, text) == value


@pytest.mark.parametrize(
    ("column", "text"),
    [("height_m", "1 kg"), ("at", "3 cm"), ("plain", "15 min"), ("lat", "100 m")]
    + [("height_m", f"1 {unit}") for unit in ("px", "nan", "NM", "m**2", "m/", "%", "°", "dB", "in/in", "e")]
    + [("height_m", f"1 {unit}") for unit in ("€", "£", "m/€", "½", "m½", "²")]
    + [("plain", text) for text in ("0", "-1", "nan", "1e999", "", "1,500", "1.2.3", "1kg")],
)
def test_senseless_tolerances_are_refused_by_column(column, text):
    with pytest.raises(InputError, match=column):
        units.parse_tolerance(TABLE, column, text)


@pytest.mark.parametrize(
    ("eps", "unit", "text"),
    [
        (0.31, "", "0.31"),
        (0.476846, "", "0.476846"),
        (12_000, "", "12000"),
        (2e-9, "", "2e-09"),
        (250, "m", "250 m"),
        (1_100, "m", "1.1 km"),
        (5_000, "nm", "5000 nm"),
        (900, "s", "15 min"),
        (172_800, "s", "2 days"),
    ],
)
def test_eps_is_written_and_read_back(eps, unit, text):
    assert units.format_eps(eps, unit) == text
    assert units.parse_eps(text, unit) == eps


@pytest.mark.parametrize(("text", "unit"), [("2km", ""), ("2kg", "m")])
def test_eps_with_a_unit_that_does_not_fit_is_refused(text, unit):
    with pytest.raises(InputError, match=text):
        units.parse_eps(text, unit)


@pytest.mark.parametrize(
    ("column", "text"),
    [("at", "2024-03-31"), ("at", "2024-03-31 14:30:05"), ("clock", "14:30:00"), ("plain", "2007")],
)
def test_values_are_written_and_read_back(column, text):
    assert units.format_value(TABLE, column, units.parse_value(TABLE, column, text)) == text


def test_the_diagonal_recipe_and_its_true_reach():
    eps = reach.diagonal_eps(people("minmax"), [10, 1])
    assert eps == pytest.approx(0.476846, abs=5e-7)
    assert labels_of(result_of(table_of(PEOPLE), PEOPLE, eps, 2, scaling="minmax")) == [0] * 4 + [1] * 4 + [
        -1
    ]
    assert reach.reach_sentence(people("minmax"), eps) == "up to 10.0 cm, or 19.1 kg"


def test_reach_sentences():
    box = people("tolerance", tolerances=(10, 1), metric="chebyshev")
    assert reach.reach_sentence(box, 2) == "up to 20.0 cm, and 2.00 kg"
    assert reach.reach_sentence(people("none", metric="cosine"), 0.5) == "up to an angle of 60° between rows"
    assert reach.reach_sentence(prepare(TABLE, Space(("at", "plain"))), 900) == (
        "up to 15 minutes in at, or 900 in plain"
    )


def test_reach_under_log_is_taken_at_the_median():
    features = prepare(table_of(x=[9, 99, 999]), Space(("x",), "log"))
    tenfold = np.log(10) / features.scaler.spread[0]
    assert reach.reach_sentence(features, tenfold).startswith("up to 900 in x, upwards from the median")


def test_dominance_is_told_until_scaling_cures_it():
    table = table_of(metres=np.array(PEOPLE["height_cm"]) / 100, kg=PEOPLE["weight_kg"])
    assert reach.dominance_sentence(prepare(table, Space(("metres", "kg")))).startswith('"kg" decides 99%')
    assert reach.dominance_sentence(prepare(table, Space(("metres", "kg"), "standard"))) is None
    assert reach.dominance_sentence(people("none")) is None


@pytest.mark.parametrize(
    ("names", "space", "unit"),
    [
        (("x [um]", "Centroid Y µm"), {}, "µm"),
        (("a (meters)", "DEPTH_M"), {}, "m"),
        (("x [nm]", "y [nm]"), {"scaling": "standard"}, ""),
        (("x [nm]", "y [nm]"), {"metric": "cosine"}, ""),
        (("x [nm]", "y"), {}, ""),
        (("x [nm]", "y"), {"units": (("y", "nanometres"),)}, "nm"),
        (("x [<b>]", "y [<b>]"), {}, ""),
    ],
)
def test_eps_has_the_unit_that_unscaled_columns_share(names, space, unit):
    assert units.eps_unit(table_of({name: [1.0] for name in names}), Space(names, **space)) == unit


def test_a_typed_eps_is_converted():
    typed = [("50nm", "µm"), ("0,2km", "m"), ("5min", "s"), ("2 Å", "nm"), ("9°F", "°C"), ("$5", "dollars")]
    assert [units.parse_eps(*pair) for pair in typed] == [0.05, 200, 300, 0.2, 5, 5]


def test_a_unit_on_a_column_without_one_is_refused_until_that_is_stated():
    with pytest.raises(InputError, match="--unit COLUMN=UNIT"):
        units.parse_tolerance(TABLE, "plain", "10cm")
    stated = Space(("plain",), units=(("plain", "m"),))
    assert units.parse_tolerance(TABLE, "plain", "10cm", stated) == 0.1
    assert units.parse_span(TABLE, {"plain": "m"}, "plain", "5km") == 5000
    assert units.parse_range_end(TABLE, "plain", "-40°F", False, {"plain": "°C"}) == pytest.approx(-40)
    assert reach.reach_sentence(prepare(TABLE, stated), 2) == "up to 2.00 m"


def test_a_limit_may_be_zero_but_not_less():
    assert [units.parse_span(TABLE, (), "at", text) for text in ("0", "30min", "2days")] == [0, 1800, 172_800]
    with pytest.raises(InputError, match="0 or more"):
        units.parse_span(TABLE, (), "at", "-1")


def test_a_file_with_decimal_commas_settles_what_is_typed():
    assert units.parse_range_end(read_table(b"a;b\n1,5;2\n2,25;3\n"), "a", "1,500", True) == 1.5
    assert prepare(table_of(a=[1.5, 2]), Space(("a",), filters=(RowFilter("a", ("1,5",)),))).rows == [0]


@pytest.mark.parametrize(
    ("text", "last_day"), [("2024-02", "2024-02-29"), ("2024", "2024-12-31"), ("2024-2-3", "2024-02-03")]
)
def test_up_to_a_period_takes_in_all_of_it(text, last_day):
    end = units.parse_range_end(TABLE, "at", text, True)
    assert units.format_value(TABLE, "at", end) == f"{last_day} 23:59:59"


def test_lengths_in_different_units_are_converted_unless_a_recipe_says_otherwise():
    table = table_of({"x [µm]": [0, 0, 0.5], "y [µm]": [0, 0, 0.0], "z [nm]": [0, 40, 0.0]})
    first = first_space(table)
    features = prepare(table, first.space)
    assert (features.eps_unit, features.points[1].tolist()) == ("µm", [0, 0, 0.04])
    assert "measured in µm" in first.notes[0]
    as_released = prepare(table, Space(first.space.columns))
    assert (as_released.eps_unit, as_released.points[1].tolist()) == ("", [0, 0, 40])
    assert "without conversion" in reach.dominance_sentence(as_released)


@pytest.mark.parametrize(
    ("first", "second", "values", "sentence"),
    [
        (b"m\n1 kg\n2 kg", b"m\n100 lb\n200 lb", [45.359237, 90.718474], "from lb to kg"),
        (b"t (\xc2\xb0C)\n1\n2", b"t (\xc2\xb0F)\n32\n212", [0, 100], "from °F to °C"),
        (b"m\n1 kg\n2 kg", b"m\n100\n200", [100, 200], ""),
    ],
)
def test_new_rows_are_brought_into_the_first_tables_unit(first, second, values, sentence):
    table = read_table(first)
    space = Space(tuple(table.frame))
    new = prepare(read_table(second), space, prepare(table, space))
    assert new.values.ravel() == pytest.approx(values, abs=1e-8)
    assert sentence in new.conversion_sentence and bool(sentence) == bool(new.conversion_sentence)


def test_new_rows_in_a_unit_that_does_not_convert_are_refused():
    first = prepare(read_table(b"m\n1 kg\n2 kg"), Space(("m",)))
    with pytest.raises(InputError, match=r"in cm, .* kg"):
        prepare(read_table(b"m\n1 cm\n2 cm"), first.space, first)


def test_a_table_opens_without_pint():
    code = """import sys
from dbscan_explorer.defaults import first_space
from dbscan_explorer.features import prepare, units
from dbscan_explorer.tables import read_table
table = read_table(b"x [um],y [um],mass_g\\n1.5,2,3\\n2.5,3,9")
assert units.parse_eps("2 microns", prepare(table, first_space(table).space).eps_unit) == 2
assert "pint" not in sys.modules"""
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize(
    ("name", "unit"),
    [(name, "") for name in ("speed_m_s", "co2_g_km", "conc_mg_ml", "wind_speed_ms", "price_per_100_g")]
    + [(name, "") for name in ("Revenue (M)", "Sales (m)", "REVENUE_MM", "Serum Mg", "Score S", "age_m")]
    + [("glucose (mM)", "mM"), ("x (NM)", "NM"), ("EASTING_M", "m"), ("Depth (KM)", "km"), ("t_s", "s")]
    + [("flipper_mm", "mm"), ("Weight (Kg)", "Kg"), ("length_in_cm", "cm"), ("x_nm", "nm")],
)
def test_a_unit_in_a_name_must_be_unmistakable(name, unit):
    assert units.unit_of(read_table(f"{name},b\n1,2\n".encode()), name) == unit


def test_units_have_their_everyday_meaning():
    typed = [("2MB", "KB"), ("5 Calories", "kcal"), ("2nmi", "m"), ("1mM", "nM"), ("2 nanometres", "m")]
    assert [units.parse_eps(*pair) for pair in typed] == [2000, 5, 3704, 1e6, 2e-9]


@pytest.mark.parametrize(
    ("text", "unit", "both"),
    [("2nm", "m", "nautical.*nanom"), ("2km", "NM", "nautical.*nanom"), ("2ML", "l", "millil.*megal")],
)
def test_a_unit_with_two_meanings_is_refused_with_both(text, unit, both):
    with pytest.raises(InputError, match=both):
        units.parse_eps(text, unit)


def test_a_released_recipe_keeps_the_lengths_that_it_saw():
    table = table_of({"a (mM)": [1.0], "b (NM)": [1e6]})
    assert prepare(table, Space(tuple(table.frame), common_unit="mm")).points[0] == pytest.approx([1, 1])
