-- The Makefile reads the version from the line below.
return "1.0.0"
