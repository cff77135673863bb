"""Model versions, and the jobs that train them."""
