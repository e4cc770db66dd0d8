"""Expands a Cluster's topology as Cluster API's controller does, and judges what that generates.

What the webhooks refuse in the Cluster and the ClusterClass themselves belongs in the pack `cluster_class`.
"""
