"""This file keeps any installed package named `tests` from hiding this folder."""
