"""What each job does, the entry of the worker process, and the command line."""
