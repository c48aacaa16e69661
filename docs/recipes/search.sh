#!/usr/bin/env bash
# search.sh CAMERA START: everyone who has entered the right half of the picture since START, with no rule saved.
source "$(dirname "$0")/call.sh"

question=$(jq -n --argjson camera "$1" --arg start "$2" '{$camera, $start, order: "oldest",
  rule: {type: "zone", points: [[0.5, 0], [1, 0], [1, 1], [0.5, 1]], classes: ["person"]}}')
while true; do
  page=$(call search --json "$question")
  jq -r '.items[] | [.time, .track] | @tsv' <<<"$page"
  question=$(jq -e --argjson after "$(jq .next <<<"$page")" 'select($after) | . + {$after}' <<<"$question") || break
done
jq -r '.gaps[] | "nothing is known from \(.start) to \(.end)"' <<<"$page" >&2
