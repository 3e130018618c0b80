"""Makes the shipped models, and fits detectors to marks. Only this part imports what trains."""
