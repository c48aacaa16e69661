#!/usr/bin/env bash
# take-alarms.sh CAMERA STATUS: saves the snapshots of the camera's oldest 100 open alarms here, then closes those.
source "$(dirname "$0")/call.sh"

alarms=$(call "events?camera=$1&status=open")
for event in $(jq '.items[] | select(.snapshot) | .id' <<<"$alarms"); do
  call "events/$event/snapshot" -o "alarm-$event.jpg" >/dev/null
done
jq --arg status "$2" '{events: [.items[].id], $status}' <<<"$alarms" | call alarms/close --json @- | jq .changed
