"""Cut a document into chunks, and answer from it with a reader that records its signals."""
