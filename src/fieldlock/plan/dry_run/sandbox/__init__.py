"""`plan --sandbox`: dry runs against a throwaway API server that is first given the old objects."""
