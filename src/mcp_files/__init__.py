"""File transfer for the Model Context Protocol."""
