"""Times every command and function at several sizes, and on odd shapes: `make width`."""
