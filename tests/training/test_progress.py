import sys

import pytest

from gzsl_keras.training.progress import Progress


@pytest.mark.parametrize("terminal", [True, False])
def test_a_terminal_is_redrawn_and_a_log_gets_lines(terminal, capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    with Progress(fits=2, visible=True) as progress:
        progress.next_fit("fold 1")
        progress.next_fit("refit")(0.5)
        progress.refresh()
    written = capsys.readouterr().err
    assert "refit  75%" in written
    assert ("\r" in written) == terminal
    assert written.endswith("left\n") != terminal
