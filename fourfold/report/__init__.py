"""A run put into words: for the terminal, for Prefect's UI and as report.html."""
