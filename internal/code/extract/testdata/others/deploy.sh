#!/bin/bash
source ./lib/log.sh
. "$HOME/env.sh"
readonly LIMIT=10
export TARGET=prod
retries=3

# Builds the image.
build() {
  local tag="$1"
  log "building $tag for ${TARGET}"
}

function deploy {
  build latest
}
