"""The shares of live, dead and apoptotic cells from flow imaging, and a monitor of the process."""
