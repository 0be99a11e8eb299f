"""An open project: its jobs, the selection, the derived results and the view state."""
