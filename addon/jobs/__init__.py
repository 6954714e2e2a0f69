"""Jobs, their events, and the client that runs them in a worker. Standard library only."""
