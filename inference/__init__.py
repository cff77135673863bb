"""Models and what engineers do with them."""
