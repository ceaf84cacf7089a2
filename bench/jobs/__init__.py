"""Everyday jobs and the kinds of job in PigMix, as the peers run them."""
