#!/usr/bin/env bash
# connect.sh FILE: adds the destination that the JSON file describes, and tests it. One that fails is removed again.
source "$(dirname "$0")/call.sh"

destination=$(call destinations --json "@$1")
id=$(jq .id <<<"$destination")
result=$(call "destinations/$id/test" -X POST)
if jq -e .ok <<<"$result" >/dev/null; then
  echo "$destination"
else
  call "destinations/$id" -X DELETE >/dev/null
  jq -r .outcome <<<"$result" >&2
  exit 1
fi
