"""The course as static pages. Its pictures are drawn ahead, and its checks run in the reader's browser."""

STOPS = 24  # for each control, unless the user asks for another number
