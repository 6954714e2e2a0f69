"""One module a file format: files to and from splats or cameras."""
