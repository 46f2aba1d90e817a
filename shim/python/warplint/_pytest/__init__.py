"""The work of `pytest --warplint`."""
