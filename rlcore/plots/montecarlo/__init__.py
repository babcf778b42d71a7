"""Pictures of episodic tasks: trees, grids, prediction and control."""
