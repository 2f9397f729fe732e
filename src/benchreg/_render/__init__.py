"""Results as text: for a terminal, Markdown, a spreadsheet or a paper."""
