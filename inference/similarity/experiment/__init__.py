"""The crack paper's experiment: eleven cases, each fitted with five seeds."""
