"""One module a command, with `declare(parser)` and `perform(arguments)`, which returns the exit status.

Each imports torch only once its input has been read.
"""
