"""HTTP: thin routes over `operations`, behind one middleware for keys, limits and errors."""
