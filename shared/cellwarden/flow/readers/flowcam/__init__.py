"""A FlowCam's runs, as VisualSpreadsheet saves them: a list of particles, and collages."""
