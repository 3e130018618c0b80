"""The service that gives verdicts with promoted models."""
