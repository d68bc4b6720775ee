"""One recording, shown as text, in a notebook, as a page, as a trace or as CSV."""
