"""What is known about providers, one folder for each. A provider's name appears in no other package."""
