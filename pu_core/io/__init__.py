"""Reading files into tables of cells. Nothing here knows about PU learning."""
