# Where `tools/setup all` puts what Debian does not have.
TOOLS=${CLBUILD_TOOLS:-${XDG_DATA_HOME:-$HOME/.local/share}/clbuild-tools}
STYLUA=$TOOLS/stylua/node_modules/.bin/stylua
