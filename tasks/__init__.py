"""One thin, retryable task per stage: small handles in and out."""
