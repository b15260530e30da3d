"""The pages of the static site, made from the repository in the Markdown that Sphinx reads."""
