"""What our offline HTML pages share: rendering and the stylesheet."""
