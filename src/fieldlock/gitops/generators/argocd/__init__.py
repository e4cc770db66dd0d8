"""What Argo CD's repository server makes of an Application."""
