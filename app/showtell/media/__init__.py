"""Files in: what a file is, by its content alone, and its pixels, pages, sound or words."""
