"""Surveys of linings: uploads, maps, review and reports."""
