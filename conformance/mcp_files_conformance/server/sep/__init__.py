"""The stimuli of SEP-2631: authorizing and moving files, giving them to tools and forms, and getting them back."""
