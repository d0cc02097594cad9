"""Sphinx's settings for `make docs`. The site loads nothing from the network."""

import re

project = "neuronkit"
html_title = project
html_theme = "furo"
html_show_copyright = False
html_copy_source = False
extensions = ["myst_parser", "numpydoc", "sphinx.ext.autodoc"]

myst_heading_anchors = 3
default_role = "code"
add_module_names = False
toc_object_entries_show_parents = "hide"
autodoc_typehints = "none"
autodoc_member_order = "bysource"
numpydoc_show_class_members = False
numpydoc_attributes_as_param_list = True


def _for_the_site(app, page, source):
    """The pages also read as plain Markdown, which cannot say these two things."""
    # A link from a name to its API page goes to the name itself.
    source[0] = re.sub(r"\[`(\w+)`\]\(api/\w+\.rst\)", r"{py:obj}`.\1`", source[0])
    # A block with a title is a file that the examples read, and shows its name.
    source[0] = re.sub(
        r'(?m)^```\w+ title="(.+)"$', r"```{code-block} text\n:caption: \1\n", source[0]
    )


def setup(app):
    app.connect("source-read", _for_the_site)
