"""A throwaway etcd and kube-apiserver, and the programs that it takes."""
