"""The processes of an installation, on all its machines, and the queues that they serve."""
