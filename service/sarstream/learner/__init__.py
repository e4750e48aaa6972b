"""The background process that follows the sample log and publishes model versions."""
