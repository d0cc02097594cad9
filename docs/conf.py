"""Sphinx's settings for `make docs`. The site loads nothing from the network."""

import re
from pathlib import Path

project = "neuronkit"
html_title = project
html_theme = "furo"
html_show_copyright = False
html_copy_source = False
html_show_search_summary = False  # Excerpts are fetched, which a page opened as a file cannot do.
smartquotes = False
extensions = ["myst_parser", "numpydoc", "sphinx.ext.autodoc"]

myst_heading_anchors = 3
default_role = "code"
add_module_names = False
toc_object_entries_show_parents = "hide"
autodoc_typehints = "none"
autodoc_member_order = "bysource"
numpydoc_show_class_members = False

_FULL_NAMES = {
    name.rpartition(".")[2]: f"~{name}"
    for page in Path(__file__).parent.glob("api/*.rst")
    for name in re.findall(r"auto(?:class|function):: ([\w.]+)", page.read_text("utf-8"))
}


def _for_the_site(app, page, source):
    """The pages also read as plain Markdown, which cannot say these two things."""
    # A link from a name to its API page goes to the name itself.
    source[0] = re.sub(
        r"\[`(\w+)`\]\(api/\w+\.rst\)",
        lambda link: f"{{py:obj}}`{_FULL_NAMES[link[1]]}`",
        source[0],
    )
    # A block with a title is a file that the examples read, and shows its name.
    source[0] = re.sub(
        r'(?m)^```\w+ title="(.+)"$', r"```{code-block} text\n:caption: \1\n", source[0]
    )


def setup(app):
    app.connect("source-read", _for_the_site)
