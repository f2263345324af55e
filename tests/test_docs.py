"""The manual's links, and the pages that the source names, lead somewhere."""

import os
import pathlib
import re
import subprocess

REPOSITORY = pathlib.Path(__file__).resolve().parent.parent
PAGES = sorted([*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/**/*.md")])


def prose(page):
    return re.sub(r"(?ms)^ *```.*?^ *```", "", page.read_text())


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


def links(page):
    found = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]*`", "", prose(page)))
    return [link for link in found if "://" not in link]


def resolve(link, folder, page=None):
    path, _, anchor = link.partition("#")
    return (pathlib.Path(os.path.normpath(folder / path)) if path else page), anchor


def exists(target, anchor):
    return target.exists() and (not anchor or anchor in anchors(target))


def test_every_relative_link_and_anchor_resolves():
    found = [(page, link) for page in PAGES for link in links(page)]
    assert found
    broken = [
        f"{page.relative_to(REPOSITORY)}: {link}"
        for page, link in found
        if not exists(*resolve(link, page.parent, page))
    ]
    assert not broken, "\n".join(broken)


def test_every_page_that_the_source_names_exists():
    # The tests run as root, often in another user's clone.
    git = ["git", "-c", f"safe.directory={REPOSITORY}", "-C", REPOSITORY]
    pattern = r"docs/[a-z0-9/_-]+\.(md|png)(#[a-z0-9_-]+)?"
    found = subprocess.check_output([*git, "grep", "--untracked", "-IoE", pattern], text=True)
    broken = [
        line
        for line in found.splitlines()
        if not exists(*resolve(line.rpartition(":")[2], REPOSITORY))
    ]
    assert not broken, "\n".join(broken)
