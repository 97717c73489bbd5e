"""The parts of the pages, in a folder for each page."""
