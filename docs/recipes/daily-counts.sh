#!/usr/bin/env bash
# daily-counts.sh CAMERA START [TIME_ZONE]: prints the daily counts of the camera's rules since START, as CSV.
source "$(dirname "$0")/call.sh"

call export/counts --get -d "camera=$1" -d interval=day --data-urlencode "start=$2" --data-urlencode "time_zone=${3:-UTC}"
