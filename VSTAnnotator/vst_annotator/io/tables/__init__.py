"""CSV files, and the TABLE that lists cases."""
