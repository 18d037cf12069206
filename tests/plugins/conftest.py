import sys
import textwrap

import pytest

from evenhand.plugins.registry import default_registry


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Puts a plugin package on the path as pip would. Only such packages are allowed to load."""
    modules = []

    def add(package, source, *, version="1.2", entry="", **files):
        module = package.replace("-", "_").lower()
        modules.extend([module, *files])
        for name, text in {module: source, **files}.items():
            (tmp_path / f"{name}.py").write_text(textwrap.dedent(text))
        about = tmp_path / f"{module}-{version}.dist-info"
        about.mkdir()
        (about / "METADATA").write_text(
            f"Metadata-Version: 2.1\nName: {package}\nVersion: {version}\n"
        )
        (about / "entry_points.txt").write_text(f"[evenhand]\n{module} = {entry or module}\n")
        monkeypatch.syspath_prepend(tmp_path)
        monkeypatch.setenv("EVENHAND_PLUGINS", ",".join(modules))
        default_registry.cache_clear()

    yield add
    for module in modules:
        sys.modules.pop(module, None)
    default_registry.cache_clear()
