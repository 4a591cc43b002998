"""Where app.py, pages/ and sample_data/ are: inside this package when installed, beside it in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
HOME = _PACKAGE if (_PACKAGE / "app.py").exists() else _PACKAGE.parent
