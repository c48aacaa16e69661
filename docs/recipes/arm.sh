#!/usr/bin/env bash
# arm.sh GROUP arm|disarm: switches the group of that name, and prints its state.
source "$(dirname "$0")/call.sh"

group=$(call "groups?limit=1000" | jq --arg name "$1" 'first(.items[] | select(.name == $name)).id')
call "groups/${group:?there is no group of that name}/$2" -X POST | jq -r .state
