"""What our offline HTML pages share: rendering, the stylesheet and the chart scripts."""
