import re
import runpy

import pytest

from helpers import ROOT, pair, texture
from medaug_monai import Augmentd

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")), *sorted(ROOT.glob("bundles/*/docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


def pages_with(language):
    return [pytest.param(page, id=page.name) for page in PAGES if blocks(page, language)]


@pytest.mark.parametrize("page", pages_with("python"))
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if "medaug-demo" in "".join(blocks(page, "python")):
        from medaug_monai import demo

        demo()
    (tmp_path / "example.py").write_text("\n".join(blocks(page, "python")), encoding="utf-8")
    assert runpy.run_path("example.py")


@pytest.mark.parametrize("page", pages_with("yaml"))
def test_the_recipes_run(page):
    for recipe in blocks(page, "yaml"):
        assert Augmentd(["image", "label"], recipe=recipe)(pair(texture((1, 20, 20, 8))))["image"].ndim == 4


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_reference_is_current():
    page = runpy.run_path(str(ROOT / "docs/make_reference.py"))["page"]()
    assert page == (ROOT / "docs/transforms.md").read_text(encoding="utf-8"), "run python docs/make_reference.py"
