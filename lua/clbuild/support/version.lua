-- The Makefile reads the version from the line below.
return "1.1.0"
