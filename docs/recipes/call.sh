# Sourced by the shell recipes. `call PATH [curl options]` prints the reply, or the error and stops the script.
set -euo pipefail
API=${API:-http://127.0.0.1:8410/api/v1}

call() {
  local reply
  # The token goes through a pipe, because other users can read a command line.
  if reply=$(curl -sS --fail-with-body -H @<(echo "Authorization: Bearer $TOKEN") "$API/$1" "${@:2}"); then
    printf '%s\n' "$reply"
  else
    jq -r .detail <<<"$reply" >&2
    return 1
  fi
}
