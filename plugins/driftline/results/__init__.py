"""Frozen records that pass between the layers. They import nothing heavy and hold aggregates only."""
