"""The manual's reference pages, made from the code. `python -m signoff_tui.reference` rewrites them."""
