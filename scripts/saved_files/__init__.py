"""Having the real MXNet open and run the files that mxops writes."""
