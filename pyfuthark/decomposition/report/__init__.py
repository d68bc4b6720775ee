"""The analyst's figures: a `Study` in; a plotly figure, a notebook display or a page out."""
