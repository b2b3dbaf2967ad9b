"""What the report's map and the still picture share."""
