"""Reading, step 1: from the bytes of text, a workbook or Parquet to rows of cells."""
