"""What Flux, Argo CD, Helm and kubectl each do with an object: one file a tool.

This is the only place that names their annotations for hooks, force and pruning, and their field managers. How they
turn a repository into objects belongs in `gitops`.
"""
