"""One-factor hypotheses: verdicts, memory and proposals."""
