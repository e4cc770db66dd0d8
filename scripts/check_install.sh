#!/usr/bin/env bash
# Installs HEAD as a wheel and from a git URL, under each Python that is named, and runs plan, render and serve
# from outside the checkout. Needs git, curl and openssl.
#
#     scripts/check_install.sh python3.11 python3.13
set -euo pipefail

repository=$(git -C "$(dirname "$0")" rev-parse --show-toplevel)
scratch=$(mktemp -d)
server=
trap '[ -z "$server" ] || kill "$server"; rm -rf "$scratch"' EXIT
cd "$scratch"

git -C "$repository" archive HEAD examples | tar -x
openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=IP:127.0.0.1 \
  -keyout tls.key -out tls.crt 2>/dev/null
pool='"apiVersion": "infrastructure.cluster.x-k8s.io/v1beta1", "kind": "AzureManagedMachinePool", "metadata": {"name": "a"}'
review='{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": {"uid": "1", "operation": "UPDATE",
  "oldObject": {'$pool', "spec": {"maxPods": 30}}, "object": {'$pool', "spec": {"maxPods": 60}}}}'

try() {
  local fieldlock=$1/bin/fieldlock port
  "$fieldlock" plan examples/plan/old examples/plan/new --fail-on never | grep -F '1 to replace, 1 rejected'
  "$fieldlock" plan examples/plan/old examples/plan/new --fail-on never -o html | grep -F '<title>'
  "$fieldlock" render examples/derive/app.yaml --policy examples/derive/policy.yaml | grep -m1 'replicas: .*#'
  port=$("$1/bin/python" -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
  "$fieldlock" serve --host 127.0.0.1 --port "$port" --tls-cert tls.crt --tls-key tls.key 2>serve.log &
  server=$!
  curl -sS --noproxy '*' --cacert tls.crt --retry 30 --retry-delay 1 --retry-connrefused -H 'Content-Type: application/json' \
    -d "$review" "https://127.0.0.1:$port/validate" 2>/dev/null | grep -o '"code":403'
  kill "$server"
  wait "$server"
  server=
}

for python in "${@:-python3}"; do
  for source in wheel git; do
    rm -rf venv wheels
    "$python" -m venv venv
    echo "== $(venv/bin/python --version), from a $source"
    if [ "$source" = wheel ]; then
      venv/bin/pip wheel --quiet --no-deps --wheel-dir wheels "git+file://$repository"
      venv/bin/pip install --quiet wheels/*.whl
    else
      venv/bin/pip install --quiet "git+file://$repository"
    fi
    try "$scratch/venv"
  done
done
echo "All installs work."
