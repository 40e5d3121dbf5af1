"""The document as a Word file. Importing any module here imports python-docx, so it is done only on demand."""
