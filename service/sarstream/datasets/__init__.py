"""Find chips and their labels on disk: in folders, in manifests and in MSTAR's layout."""
