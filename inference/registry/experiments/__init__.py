"""The papers' experiments, each as one job with a page of results."""
