"""Running text in one language: Markdown, HTML and Word."""
