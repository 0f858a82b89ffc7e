"""HTTP: the ML backend protocol, behind one check of credentials."""
