"""Completion in the shells that take root to install."""

from tests.views.conftest import desk
from tests.views.test_completion import press_tab

__all__ = ["desk"]


def test_tab_completes_in_zsh(desk):
    press_tab(desk, ["zsh", "-f"], 'autoload -U compinit; compinit -u; eval "$(nest completion zsh)"')


def test_tab_completes_in_fish(desk):
    press_tab(desk, ["fish"], "set fish_autosuggestion_enabled 0; nest completion fish | source")
