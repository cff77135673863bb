"""The database backend for teams."""
