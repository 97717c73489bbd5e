"""Widgets and session state that the pages share."""
