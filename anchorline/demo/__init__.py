"""The projects of `serve --demo`. Their items are made up and model-labelled, and all their raters are simulated."""
