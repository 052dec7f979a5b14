"""A report or a comparison as one page, which needs no other file and stays under 2 MB."""
