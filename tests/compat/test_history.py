"""Without the release's commit the tests fail, and say how to get it."""

import pytest
import releases


def test_a_missing_commit_is_a_clear_failure(monkeypatch, tmp_path):
    monkeypatch.setattr(releases, "TOOLS", tmp_path)
    with pytest.raises(pytest.fail.Exception, match=r"not in the git history .* --unshallow"):
        releases.built_release("0" * 40)
