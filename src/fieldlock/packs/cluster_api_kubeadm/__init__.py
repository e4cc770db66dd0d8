"""Cluster API's kubeadm control plane and bootstrap providers."""
