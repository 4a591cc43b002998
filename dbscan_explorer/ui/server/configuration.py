"""Which of the user's own Streamlit settings count. Those made for other apps must not open this one up."""

import copy
import os

from streamlit import config
from streamlit.config_option import ConfigOption

from dbscan_explorer.home import HOME

_OUR_FILE = HOME / ".streamlit" / "config.toml"
# These change neither who is served nor what is sent. The rest come only from our file, or from a flag.
_LEFT_TO_THE_USER = (
    *("server.port", "server.baseUrlPath", "server.ssl", "server.headless", "server.max", "server.websocket"),
    *("server.cookieSecret", "server.enableXsrfProtection", "server.xsrf", "client.showError", "logger."),
)
# As flags, these keep Streamlit from downloading a theme, and from warning of a setting that will not count.
EARLY_FLAGS = {"theme.base": "light", "server.enableCORS": "true"}


def keep_to_ours() -> None:
    """Drops the other settings now, if they have been read, and whenever Streamlit reads them again."""
    config.on_config_parsed(_drop_others, force_connect=True)
    if not config._config_options:
        for name, option in config._config_options_template.items():
            if not name.startswith(_LEFT_TO_THE_USER):
                os.environ.pop(option.env_var, None)
        return
    address = config.get_option("server.address")
    _drop_others()
    if address != config.get_option("server.address"):  # `streamlit run` has bound its socket already
        raise SystemExit(f"Unset STREAMLIT_SERVER_ADDRESS. To listen there, give --server.address {address}.")


def _is_from_a_flag(option: ConfigOption) -> bool:
    """Streamlit's command line passes environment variables on as if they were flags."""
    return option.where_defined == config._DEFINED_BY_FLAG and option.env_var not in os.environ


def _drop_others() -> None:
    options = config.get_config_options()
    kept = {
        name: copy.copy(option)
        for name, option in options.items()
        if name.startswith(_LEFT_TO_THE_USER) or (_is_from_a_flag(option) and name not in EARLY_FLAGS)
    }
    options.update(copy.deepcopy(config._config_options_template))
    config._update_config_with_toml(_OUR_FILE.read_text(encoding="utf-8"), str(_OUR_FILE))
    options.update(kept)
