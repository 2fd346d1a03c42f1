"""A model's Markdown as rich text."""
