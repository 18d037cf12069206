import re
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_tutorials_package_conforms_and_trains(install, cli, tmp_path):
    page = (ROOT / "docs" / "plugins.md").read_text(encoding="utf-8")
    source, settings = (re.search(f"```{k}\n(.*?)```", page, re.S)[1] for k in ("python", "toml"))
    project = tomllib.loads(settings)["project"]
    install(project["name"], source, entry=project["entry-points"]["evenhand"]["handles"])

    assert cli("plugins", "check", "evenhand-handles").code == 0
    model, options = tmp_path / "model.evenhand", ["--mitigate", "handles:stand_in=@someone"]
    assert cli("train", ROOT / "examples" / "posts.csv", *options, "--out", model).code == 0
    texts = ["@women are here", "@idiot are here", "idiot are here"]
    first, second, third = (cli("moderate", model, text).json["score"] for text in texts)
    assert first == second != third
