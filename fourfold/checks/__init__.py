"""What is checked about the data, the split and the results."""
