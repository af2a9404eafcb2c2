#!/usr/bin/env bash
# Installs the readers with micromamba and npm, unless they are there, and prints their folder.
set -euo pipefail
cd "$(dirname "$0")"

version=$(cat environment*.yml package*.json | cksum | cut -d' ' -f1)
folder=${XDG_CACHE_HOME:-$HOME/.cache}/chainmill/readers-$version
if [ ! -e "$folder/complete" ]; then
  rm -rf "$folder"
  micromamba create --yes --quiet --prefix "$folder/main" --file environment.yml
  micromamba create --yes --quiet --prefix "$folder/arviz1" --file environment-arviz1.yml
  cp package*.json "$folder"
  PATH=$folder/main/bin:$PATH npm ci --prefix "$folder" --ignore-scripts --no-audit --no-fund
  touch "$folder/complete"
fi >&2
echo "$folder"
