"""Algorithms on a sparse, symmetric adjacency matrix. None makes a dense node-by-node one."""
