"""The processes that train: the queue, its workers and the cluster."""
