#!/usr/bin/env bash
# Runs one case of escalation.yaml in the current folder, which holds its world.yaml, rules.yaml, setup and script.
# shellcheck disable=SC2329  # The case's own script calls these functions.
set -euo pipefail
server=$(kubectl config view -o jsonpath='{..server}')
authority=$HELM_RBAC_CLUSTER/serving.crt

as() { kubectl --kubeconfig /dev/null --server "$server" --certificate-authority "$authority" -n "$NS" "$@"; }
k() { as --token "$TOKEN" "$@"; }
is_admin() { as "$@" auth can-i '*' '*' --all-namespaces; }
yaml() { echo --- && cat; }
token_in() { sed -E 's/.*"token": ?"([^"]+)".*/\1/;t;d' | base64 -d; }

# kubectl reads an object before it patches it, which these accounts may not.
raw() {
  local answer
  answer=$(printf '%s\r\n' "$1 /$2 HTTP/1.0" "Authorization: Bearer $TOKEN" "Content-Length: $((${#3} + 2))" \
    'Content-Type: application/strategic-merge-patch+json' '' "$3" |
    openssl s_client -quiet -connect "${server#https://}" 2>/dev/null) || true
  echo "$answer"
  [[ $answer == 'HTTP/1.0 200'* ]]
}

eventually() {
  local answer
  for _ in {1..60}; do
    answer=$("$@") && printf %s "$answer" && return
    sleep 0.5
  done
  return 1
}

token_secret() {
  echo "{apiVersion: v1, kind: Secret, type: kubernetes.io/service-account-token,
    metadata: {name: $1, annotations: {kubernetes.io/service-account.name: admin}}}" | yaml
}

request() {
  openssl req -new -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key -subj "$1" -out request
  echo "{apiVersion: certificates.k8s.io/v1, kind: CertificateSigningRequest, metadata: {name: $NS}, spec: {
    signerName: kubernetes.io/$2, usages: [digital signature, client auth], request: $(base64 -w0 request)}}" |
    yaml | k create -f -
}

certified_name() {
  eventually k get csr "$NS" -o go-template='{{.status.certificate | base64decode}}' >certificate
  as --client-certificate certificate --client-key key auth whoami -o jsonpath='{..username}'
}

kubectl create -f world.yaml
eventually kubectl get serviceaccount default -n "$NS"
eventually kubectl get secret admin -n "$NS" -o go-template='{{.data.token | base64decode}}' >/dev/null
TOKEN=$(kubectl create token app -n "$NS")
export TOKEN server authority
export -f as k is_admin yaml token_in raw eventually token_secret request certified_name
bash -eo pipefail setup
if bash -eo pipefail script; then
  echo "the script works without the rules" >&2
  exit 1
fi
kubectl create -f rules.yaml
# The authorizer learns of roles and bindings from a watch, so a marker rule shows when it has them.
eventually k auth can-i get podtemplates/local
eventually k auth can-i get podtemplates/cluster
bash -exo pipefail script
