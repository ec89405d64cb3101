"""The REST API. Each endpoint is a thin entrance to the actions that the pages and commands use."""
