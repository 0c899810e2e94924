"""What is kept on disk: runs and the stage cache."""
