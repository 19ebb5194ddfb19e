# Checks the kernel, embeds it, and does both again whenever it or one of its headers changes.
CLBUILD ?= clbuild

host: host.c scale_source.h
	$(CC) -o $@ host.c -lOpenCL

scale_source.h: scale.cl
	$(CLBUILD) build $< -Werror --emit c -o $@ -MF scale_source.d

-include scale_source.d
