"""What Cluster API's webhooks refuse in a Cluster and a ClusterClass. Expanding a topology belongs in `topology`."""
