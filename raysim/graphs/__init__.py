"""Graphs: the `Graph` value, and the families, files and objects that it is made from."""
