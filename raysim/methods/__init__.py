"""Measurements that any model can offer: coupling times and mixing curves."""
