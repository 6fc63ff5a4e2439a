"""The course as static pages. Its pictures are drawn ahead, and its checks run in the reader's browser."""
