"""Right ascension and declination are measured as angles."""

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import DBSCAN

from dbscan_explorer import cluster
from dbscan_explorer.errors import InputError
from dbscan_explorer.exports import export
from dbscan_explorer.snippets import snippet
from dbscan_explorer.summary.phrases import phrases


def stars(ra, dec, count=150):
    rng = np.random.default_rng(0)
    offsets = rng.normal(0, 0.08, (count, 2)) / [np.cos(np.radians(dec)), 1]
    motions = dict(zip(("pmra", "pmdec", "parallax"), rng.normal(5, 0.05, (3, count)), strict=True))
    return pd.DataFrame({"ra": (ra + offsets[:, 0]) % 360, "dec": dec + offsets[:, 1], **motions})


@pytest.mark.parametrize("eps", [0.03, "0.03deg", "0.03°", "1.8arcmin", "108 arcsec", '108"', "1.8′"])
def test_eps_is_a_true_angle(eps):
    frame = pd.concat([stars(0, 10), stars(120, 89.5)], ignore_index=True)[["dec", "ra"]]
    expected = DBSCAN(np.radians(0.03), metric="haversine").fit(np.radians(frame))
    found = cluster(frame, eps=eps, min_points=5)
    assert found.recipe.eps == pytest.approx(0.03)
    assert np.flatnonzero(found.frame["point_type"] == "core").tolist() == [*expected.core_sample_indices_]


def test_a_cluster_at_0h_is_described_as_one_and_by_no_town():
    frame = pd.DataFrame({"ra": [359.9, 0.1, 0.3, 50], "dec": 0.0})
    found = cluster(frame, eps=0.25, min_points=2)
    told = found.clusters.loc[0, ["ra from", "ra centre", "ra to", "radius (deg)"]]
    assert told.tolist() == pytest.approx([359.9, 0.1, 0.3, 0.2])
    assert phrases(found.result) == ["ra 0.10°, dec +0.00°"]
    assert "place" not in found.clusters and b"GeoNames" not in export(found.result, "html")
    assert cluster(frame, eps=0.25, min_points=2, metric="euclidean").labels.tolist() == [-1, 0, 0, -1]


def test_beside_motions_the_labels_do_not_depend_on_where_the_field_lies():
    rng = np.random.default_rng(1)
    field = stars(180, 0, 300).assign(pmra=np.repeat([5, -5], 150) + rng.normal(0, 0.3, 300))
    east, north = np.radians(field["ra"] - 180), np.radians(field["dec"])
    x, y, z = np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)
    at_0h = field.assign(ra=(field["ra"] + 180) % 360)
    at_the_pole = field.assign(ra=np.degrees(np.arctan2(y, -z)) % 360, dec=np.degrees(np.arcsin(x)))
    first, *others = (
        cluster(each, scale="standard", eps=1.1, min_points=8) for each in (field, at_0h, at_the_pole)
    )
    assert first.labels.max() >= 1 and all(other.labels.equals(first.labels) for other in others)


def test_the_script_repeats_a_clustering_by_position_and_motion(tmp_path):
    stars(0, 80).to_csv(path := tmp_path / "stars.csv", index=False)
    found = cluster(path, scale="standard", eps=1.1, min_points=8)
    exec(snippet(found.result, "scikit-learn", [path]), script := {})
    assert script["table"]["cluster"].tolist() == found.labels.tolist() and found.labels.max() >= 0


def test_what_is_no_declination_is_refused():
    with pytest.raises(InputError, match=r'"b" has a value of size 91'):
        cluster(pd.DataFrame({"l": [1, 2], "b": [3, 91]}), columns="l,b", metric="angular", eps=1)
