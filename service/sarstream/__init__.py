"""Learn to recognise objects in radar image chips, while serving."""
