"""Checking a server: reaching it, finding its file tools, and the stimuli, checks and probes."""
