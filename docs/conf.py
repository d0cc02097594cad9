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


def _caption_files(app, page, source):
    """A block with a title is a file that the examples read. Show its name above it."""
    source[0] = re.sub(
        r'(?m)^```\w+ title="(.+)"$', r"```{code-block} text\n:caption: \1\n", source[0]
    )


def setup(app):
    app.connect("source-read", _caption_files)
