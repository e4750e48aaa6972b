"""HTTP: thin routes over `runtime.service`, behind one gate for keys, limits and errors."""
