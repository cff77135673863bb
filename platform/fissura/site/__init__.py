"""What stands above all apps: the home page, the demonstration and `fissura serve`."""
