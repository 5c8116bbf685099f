"""Records and a policy in; figures, reasons and the verdict out. Nothing here does any I/O."""
