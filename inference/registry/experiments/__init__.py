"""The papers' experiments, each as a job with a page of results."""
