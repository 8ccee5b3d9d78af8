"""CSV files, workbooks, and the TABLE that lists cases."""
