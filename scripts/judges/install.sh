#!/bin/sh
# install.sh FOLDER: fetches XMind's own loader and schema, and Mermaid, into FOLDER/node_modules.
set -eu
[ ! -d "$1/node_modules/mermaid" ] || exit 0
mkdir -p "$1"
npm install --prefix "$1" --silent --ignore-scripts \
    jsdom@22.1.0 jszip@3.10.2 mermaid@11.4.1 xmind-model@1.1.12 xmind-viewer@1.1.2
# Only drawing needs it, and without its native part it stops jsdom from loading.
rm -rf "$1/node_modules/canvas"
