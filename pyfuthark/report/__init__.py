"""The analyst's report: plain tables in, one offline HTML page out."""
