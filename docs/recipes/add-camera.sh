#!/usr/bin/env bash
# add-camera.sh NAME URL: adds a camera with a line down its middle, and prints the camera's id.
source "$(dirname "$0")/call.sh"

camera=$(jq -n --arg name "$1" --arg url "$2" '{$name, $url}' | call cameras --json @- | jq .id)
jq -n --argjson camera "$camera" '{$camera, name: "door", type: "line", points: [[0.5, 0], [0.5, 1]],
  sides: {left: "in", right: "out"}}' | call rules --json @- >/dev/null
echo "$camera"
