"""Reading pictures and PDFs: the fast reader, the model reader, and what they give."""
