"""Reading, step 2: from some rows of cells to the header, the ids and the samples."""
