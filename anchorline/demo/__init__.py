"""The project behind `serve --demo`. Its items are made up and model-labelled, and all its raters are simulated."""
