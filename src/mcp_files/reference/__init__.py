"""The runnable reference server and client. They use only the public API."""
