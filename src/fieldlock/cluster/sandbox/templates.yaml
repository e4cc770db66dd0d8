# How the sandbox's two servers are started and reached. documents/templates.py fills in each $name.
# Files are named relative to the sandbox's folder.

etcd:
  - --data-dir=etcd
  - --listen-client-urls=$url
  - --advertise-client-urls=$url
  - --listen-peer-urls=$peer_url
  - --initial-advertise-peer-urls=$peer_url
  - --initial-cluster=default=$peer_url
  - --cert-file=etcd.crt
  - --key-file=etcd.key
  - --trusted-ca-file=etcd-ca.crt
  - --client-cert-auth
  - --peer-cert-file=etcd.crt
  - --peer-key-file=etcd.key
  - --peer-trusted-ca-file=etcd-ca.crt
  - --peer-client-cert-auth
  - --unsafe-no-fsync
  - --heartbeat-interval=20
  - --election-timeout=100
  # Without progress notifications quiet watches fail.
  - --${experimental}watch-progress-notify-interval=1s

kube-apiserver:
  - --etcd-servers=$etcd_url
  - --etcd-cafile=etcd-ca.crt
  - --etcd-certfile=etcd.crt
  - --etcd-keyfile=etcd.key
  - --bind-address=$host
  - --advertise-address=$host
  - --secure-port=$port
  - --tls-cert-file=server.crt
  - --tls-private-key-file=server.key
  - --client-ca-file=ca.crt
  - --token-auth-file=tokens.csv
  - --authorization-mode=RBAC
  - --service-account-key-file=accounts.key
  - --service-account-signing-key-file=accounts.key
  - --service-account-issuer=https://kubernetes.default.svc
  - --endpoint-reconciler-type=none
  - --allow-privileged
  - --disable-admission-plugins=ServiceAccount
  - --profiling=false
  # With this on, a watch that names no resource version fails on any etcd before 3.4.31.
  - --feature-gates=WatchList=false

kubeconfig:
  apiVersion: v1
  kind: Config
  current-context: fieldlock-sandbox
  clusters:
    - name: fieldlock-sandbox
      cluster: {server: $url, certificate-authority-data: $authority}
  users:
    - name: fieldlock-sandbox
      user: $user
  contexts:
    - name: fieldlock-sandbox
      context: {cluster: fieldlock-sandbox, user: fieldlock-sandbox}
