#!/bin/bash
# Checks a model's claims about a report over HTTP. Nothing is stored.
# Usage: CHARTGATE_URL=... CHARTGATE_TOKEN=... check.sh REPORT CLAIMS
set -euo pipefail

curl --silent --show-error --fail-with-body --header "Authorization: Bearer $CHARTGATE_TOKEN" \
    --form "report=@$1" --form "claims=@$2" "$CHARTGATE_URL/v1/check"
