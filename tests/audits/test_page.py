"""The report in a browser and in a terminal."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

import evenhand as eh

HOSTILE = "<script>document.title='run'</script><img src=x> =CMD() \x1b[2J[bold red]x[/] {{7*7}}"


@pytest.fixture(scope="module")
def report():
    posts = eh.read_dataset("examples/posts.csv", scores="score")
    groups = [HOSTILE if "gay" in text else "w" * 150 for text in posts.texts]
    texts = [f"{text} {HOSTILE}" for text in posts.texts]
    return eh.audit(eh.Dataset(texts, posts.labels, groups=groups, scores=posts.scores))


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.mark.parametrize("width", [1_280, 360])
def test_the_page_stands_alone_fits_and_shows_text_as_text(browser, report, tmp_path, width):
    report.save(path := tmp_path / "r.html")
    page = browser.new_page(viewport={"width": width, "height": 800})
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(path.as_uri())
    assert requests == [path.as_uri()]
    assert page.title() == "Audit of the scores"
    assert page.locator("script, img").count() == 0
    assert page.locator("h2").first.inner_text() == "Findings"
    assert "Harmless posts about <script>document.title" in page.inner_text("body")
    example = page.locator("details").first
    assert "=CMD()" not in example.inner_text().removeprefix(
        example.locator("summary").inner_text()
    )
    example.locator("summary").click()
    assert "gay people" in example.inner_text()
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_the_terminal_shows_escapes_and_markup_as_text(report):
    assert "\x1b" not in str(report)
    assert "[2J[bold red]x[/]" in str(report)


def test_a_notebook_gets_the_page_in_a_sandbox(report):
    assert report._repr_html_().startswith("<iframe sandbox")
    assert report._repr_html_().count("<") == 2


def test_saving_never_replaces_the_input(tmp_path):
    (path := tmp_path / "t.json").write_text('{"text": ["a", "b"], "label": [0, 1]}')
    with pytest.raises(eh.InputError, match="it is an input"):
        eh.audit(eh.read_dataset(path)).save(path)
