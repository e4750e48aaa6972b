"""Find chips and their labels on disk: in folders, manifests, boxes and MSTAR's layout."""
