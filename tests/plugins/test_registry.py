import subprocess
import sys

import pytest
from PIL import Image

from evenhand import EvenhandError, InputError, PluginError, Registry, read_image


def tagger(name="'plain'", factory="Plain", before=""):
    return f"""
import evenhand
{before}

class Plain:
    def tag(self, images):
        return [{{"thing": 0.75}} for _ in images]

@evenhand.hookimpl
def register_taggers(register):
    register({name}, {factory})
"""


def tags(name):
    return read_image(Image.new("RGB", (4, 4)), ocr=None, tagger=name, registry=Registry()).tags


def listed(cli, *options):
    return {row["source"]: row for row in cli("plugins", "list", "--json", *options).json}


def test_an_installed_package_is_found_and_listed(install, cli):
    install("Good_Plugin", tagger())
    assert tags("plain") == {"thing": 0.75}
    assert listed(cli)["good-plugin"] == {
        "kind": "tagger",
        "name": "plain",
        "source": "good-plugin",
        "version": "1.2",
        "status": "ok",
        "problem": None,
    }
    lines = [line.split() for line in cli("plugins", "list").out.splitlines()]
    assert ["tagger", "plain", "good-plugin", "1.2", "ok"] in lines


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import no_such_module", "no_such_module"),
        ("def (", "SyntaxError"),
        ("raise SystemExit('no licence key')", "no licence key"),
        (tagger("'other'", before="EVENHAND_API = 2"), "bad is built for plugin API 2; this is 1"),
        (tagger("'other'").replace("register_taggers", "register_tagger"), "register_tagger"),
        (tagger("'other'").replace("@evenhand.hookimpl", ""), "@evenhand.hookimpl"),
        (tagger("'other'") + "    raise OSError('half-way')", "half-way"),
        (tagger("'a:b'"), "'a:b'"),
        (tagger("'none'"), "reserved"),
        (tagger("'other'", "Plain()"), "not as an instance"),
    ],
)
def test_a_broken_package_beside_a_good_one(install, cli, source, cause):
    install("bad", source)
    install("good", tagger())
    rows = listed(cli)
    assert (rows["bad"]["status"], rows["good"]["status"]) == ("broken", "ok")
    assert cause in rows["bad"]["problem"]
    assert cause in cli("plugins", "list").out
    assert tags("plain") == {"thing": 0.75}
    with pytest.raises(EvenhandError, match=f"bad failed to load.*{cause}"):
        tags("other")
    run = cli("plugins", "check", "bad")
    assert (run.code, cause in run.out) == (4, True)


def test_an_error_cannot_steer_the_terminal(install, cli):
    install("bad", r"raise ValueError('\x1b[2J')")
    assert r"\x1b[2J" in cli("plugins", "list").out


def test_two_packages_with_one_name(install, cli):
    install("first", tagger())
    install("second", tagger())
    with pytest.raises(PluginError, match="first and second each register the tagger 'plain'"):
        tags("plain")
    assert [listed(cli)[name]["status"] for name in ("first", "second")] == ["broken"] * 2
    assert Registry(allow=["second"]).entry("tagger", "plain").package == "second"


def test_a_package_cannot_replace_a_built_in(install):
    install("rival", tagger("'onnx'"))
    with pytest.raises(PluginError, match="evenhand and rival"):
        tags("onnx")


def test_a_factory_is_imported_only_when_it_is_used(install, cli):
    install("lazy", tagger(factory="'heavy:Tagger'"), heavy="import no_such_framework")
    assert listed(cli)["lazy"]["status"] == "ok"
    assert "no_such_framework" in listed(cli, "--load")["lazy"]["problem"]
    with pytest.raises(PluginError, match=r"tagger 'plain'.*no_such_framework"):
        tags("plain")


@pytest.mark.parametrize("allowed", ["Good_One", "good.one, absent", "absent good-one", "", "none"])
def test_a_package_that_is_not_allowed_is_never_imported(
    install, cli, monkeypatch, tmp_path, allowed
):
    trace = tmp_path / "imported"
    install("good-one", tagger())
    install("stranger", tagger("'other'", before=f"open({str(trace)!r}, 'w').close()"))
    monkeypatch.setenv("EVENHAND_PLUGINS", allowed)
    rows = listed(cli, "--load")
    assert rows["good-one"]["status"] == ("ok" if "good" in allowed.lower() else "blocked")
    assert (rows["stranger"]["status"], rows["evenhand"]["status"]) == ("blocked", "ok")
    with pytest.raises(InputError, match="stranger is installed, but is not on the allow-list"):
        tags("other")
    run = cli("plugins", "check", "stranger")
    assert (run.code, "allow-list" in run.err) == (2, True)
    assert not trace.exists()
    assert "other" in Registry(allow=["stranger"]).names("tagger")
    assert trace.exists()


def test_finding_plugins_imports_nothing_heavy():
    script = "import sys, evenhand; evenhand.Registry(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"PIL", "onnxruntime", "rapidocr", "scipy", "sklearn", "torch"} & set(loaded)
