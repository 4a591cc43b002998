import numpy as np
import pandas as pd
from steps import act, dataset, press, result, upload

from dbscan_explorer.data.sources import Sample
from dbscan_explorer.state.actions import Open
from dbscan_explorer.state.dataset import Dataset
from tests.app.steps import widget
from tests.choosing import space_of


def test_a_vector_is_one_column_with_its_reduction(app):
    act(app, Open(Dataset.open(Sample("messages"))))
    assert widget(app.run(), "columns").options == ["embedding (384)"]
    assert widget(app, "reduction").value == "umap"
    widget(app, "reduction").set_value("pca").run()
    widget(app, "reduced-columns").set_value(8).run()
    assert result(app).features.points.shape == (400, 8)
    assert not app.exception


def test_numbered_columns_become_an_embedding_in_one_click(app):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(12, 32))).add_prefix("v")
    upload(app, frame.to_csv(index=False).encode())
    assert space_of(dataset(app.run())).reduction == "none"
    press(app, "Treat as an embedding")
    space = space_of(dataset(app))
    assert (space.scaling, space.metric, space.reduction) == ("none", "cosine", "umap")
